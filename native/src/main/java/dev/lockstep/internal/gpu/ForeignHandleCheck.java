package dev.lockstep.internal.gpu;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;

/**
 * Checks the addresses and streams that users borrow from other libraries, since a kernel that
 * touches a wrong address leaves the GPU's context unusable.
 */
final class ForeignHandleCheck {
  /** The handles below this are the legacy default stream, of whichever context is current. */
  private static final long PER_THREAD_STREAM = 2;

  private final GpuContext primary;
  private final GpuLibraries libraries;
  private final CudaApi cuda;
  private final int ordinal;

  ForeignHandleCheck(GpuContext primary, int ordinal) {
    this.primary = primary;
    this.libraries = primary.libraries();
    this.cuda = libraries.cuda();
    this.ordinal = ordinal;
  }

  void checkMemory(long address, long bytes) {
    long[] found = new long[4];
    primary.call("cuPointerGetAttributes", () -> cuda.cuPointerGetAttributes(found, address));
    String fault = null;
    if (found[0] != CudaApi.DEVICE_MEMORY) {
      fault = "it is host memory, or has been freed. Upload host data to a buffer";
    } else if (found[1] != ordinal) {
      fault =
          "it is on GPU %d, and this rank has GPU %d. Allocate it there"
              .formatted(found[1], ordinal);
    } else if (bytes > found[2] + found[3] - address) {
      fault =
          "its allocation ends after %d bytes. Pass a smaller count"
              .formatted(found[2] + found[3] - address);
    }
    if (fault != null) {
      throw new IllegalArgumentException(
          "Cannot borrow %d bytes at 0x%x: %s.".formatted(bytes, address, fault));
    }
  }

  /** Returns a stream's context, the only one whose events can be recorded on it. */
  GpuContext contextOf(long stream) {
    if (stream < 0 || stream == PER_THREAD_STREAM) {
      throw new IllegalArgumentException(
          "Cannot borrow the stream 0x%x, which is not the same stream on every thread. Pass one from cudaStreamCreate."
              .formatted(stream));
    }
    long[] handle = new long[1];
    if (stream < PER_THREAD_STREAM) {
      libraries.checkCuda(cuda.cuCtxGetCurrent(handle), "cuCtxGetCurrent");
    }
    if (handle[0] == 0) {
      primary.call("cuStreamGetCtx", () -> cuda.cuStreamGetCtx(handle, stream));
    }
    GpuContext context = new GpuContext(libraries, primary.device(), handle[0]);
    long device = context.get("cuCtxGetDevice", cuda::cuCtxGetDevice);
    if (device != primary.device()) {
      throw new IllegalArgumentException(
          "Cannot borrow the stream 0x%x: it is on GPU %d, and this rank has GPU %d. Create it there."
              .formatted(stream, device, ordinal));
    }
    return context;
  }
}
