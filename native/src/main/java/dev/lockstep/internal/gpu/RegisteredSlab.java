package dev.lockstep.internal.gpu;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.HostSlab;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.Units;

/**
 * Host memory that is allocated first and pinned afterwards. CUDA's own allocation does both on one
 * thread and in small pages, at little more than a gigabyte a second.
 */
final class RegisteredSlab implements HostSlab {
  private static final long PAGE_BYTES = 4 << 10;
  private static final long HUGE_PAGE_BYTES = 2 << 20;

  private final GpuContext context;
  private final CudaApi cuda;
  private final long allocation;
  private final long address;
  private final long bytes;
  private boolean pinned;

  RegisteredSlab(GpuContext context, long wanted) {
    this.context = context;
    this.cuda = context.libraries().cuda();
    // It takes whole pages, since CUDA refuses to pin a page twice.
    long alignment = wanted < HUGE_PAGE_BYTES ? PAGE_BYTES : HUGE_PAGE_BYTES;
    this.bytes = roundUp(wanted, PAGE_BYTES);
    this.allocation = OffHeap.allocate(bytes + alignment);
    if (allocation == 0) {
      throw new BackendException("cannot allocate %s of host memory.".formatted(Units.size(bytes)));
    }
    this.address = roundUp(allocation, alignment);
    if (alignment == HUGE_PAGE_BYTES) {
      cuda.adviseHugePages(address, bytes);
    }
    for (long page = address; page < address + bytes; page += PAGE_BYTES) {
      OffHeap.putInt(page, 0); // The system gives a page its memory on the first write.
    }
  }

  @Override
  public long pin() {
    long registered =
        context.create(
            "cuMemHostRegister",
            out -> {
              int result = cuda.cuMemHostRegister(address, bytes);
              out[0] = result == CudaApi.SUCCESS ? address : 0;
              return result;
            },
            unused -> unpin());
    pinned = true;
    return registered;
  }

  @Override
  public void close() {
    Cleanup.all(pinned ? this::unpin : () -> {}, () -> OffHeap.free(allocation));
  }

  private void unpin() {
    context.release(
        () ->
            context
                .libraries()
                .checkCuda(cuda.cuMemHostUnregister(address), "cuMemHostUnregister"));
  }

  private static long roundUp(long value, long unit) {
    return (value + unit - 1) / unit * unit;
  }
}
