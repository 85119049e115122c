package dev.lockstep.internal.nccl;

import dev.lockstep.internal.Cleanup;
import java.util.function.IntSupplier;

/**
 * A GPU's primary context. CUDA keeps the current one per thread, and Spark runs tasks on any, so
 * each call makes ours current and then restores the caller's. Thread safe.
 */
final class GpuContext {
  private final Libraries libraries;
  private final int device;
  private final long handle;

  GpuContext(Libraries libraries, int device) {
    this.libraries = libraries;
    this.device = device;
    long[] out = new long[1];
    libraries.checkCuda(
        libraries.cuda().cuDevicePrimaryCtxRetain(out, device), "cuDevicePrimaryCtxRetain");
    this.handle = out[0];
  }

  Libraries libraries() {
    return libraries;
  }

  /** Runs a step with this context current. */
  void run(Runnable step) {
    libraries.checkCuda(libraries.cuda().cuCtxPushCurrent(handle), "cuCtxPushCurrent");
    try {
      step.run();
    } catch (RuntimeException | Error e) {
      Cleanup.after(e, this::pop);
      throw e;
    }
    pop();
  }

  /** Makes one CUDA call with this context current, and checks its result. */
  void call(String name, IntSupplier call) {
    run(() -> libraries.checkCuda(call.getAsInt(), name));
  }

  /**
   * Runs a step that releases things. Those calls find their context through the handle, so the
   * step still runs if ours cannot be made current.
   */
  void release(Runnable step) {
    int pushed = libraries.cuda().cuCtxPushCurrent(handle);
    if (pushed == CudaApi.SUCCESS) {
      Cleanup.all(step, this::pop);
    } else {
      Cleanup.all(() -> libraries.checkCuda(pushed, "cuCtxPushCurrent"), step);
    }
  }

  void close() {
    libraries.checkCuda(
        libraries.cuda().cuDevicePrimaryCtxRelease(device), "cuDevicePrimaryCtxRelease");
  }

  private void pop() {
    libraries.checkCuda(libraries.cuda().cuCtxPopCurrent(), "cuCtxPopCurrent");
  }
}
