package dev.lockstep.internal.gpu.runtime;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.util.Cleanup;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.ToIntFunction;

/**
 * A CUDA context on one GPU. CUDA keeps a current context for each thread, and Spark runs tasks on
 * any thread, so each call makes this context current and then restores the caller's. Thread safe.
 */
public final class GpuContext {
  private final GpuLibraries libraries;
  private final int device;
  private final long handle;

  /** Wraps another library's context, which must not be closed. */
  public GpuContext(GpuLibraries libraries, int device, long handle) {
    this.libraries = libraries;
    this.device = device;
    this.handle = handle;
  }

  public static GpuContext primary(GpuLibraries libraries, int device) {
    long[] out = new long[1];
    libraries.checkCuda(
        libraries.cuda().cuDevicePrimaryCtxRetain(out, device), "cuDevicePrimaryCtxRetain");
    return new GpuContext(libraries, device, out[0]);
  }

  public int device() {
    return device;
  }

  /** Makes one call that writes a value, with this context current, and returns that. */
  public long get(String name, ToIntFunction<long[]> call) {
    long[] out = new long[1];
    call(name, () -> call.applyAsInt(out));
    return out[0];
  }

  /** Makes one call that creates something. If the context cannot be restored, it is undone. */
  public long create(String name, ToIntFunction<long[]> call, LongConsumer undo) {
    long[] made = new long[1];
    try {
      call(name, () -> call.applyAsInt(made));
    } catch (BackendException e) {
      if (made[0] != 0) {
        Cleanup.after(e, () -> undo.accept(made[0]));
      }
      throw e;
    }
    return made[0];
  }

  public GpuLibraries libraries() {
    return libraries;
  }

  /** Runs a step with this context current. */
  public void run(Runnable step) {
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
  public void call(String name, IntSupplier call) {
    run(() -> libraries.checkCuda(call.getAsInt(), name));
  }

  /**
   * Runs a step that releases things. Those calls find their context through the handle, so the
   * step still runs if ours cannot be made current.
   */
  public void release(Runnable step) {
    int pushed = libraries.cuda().cuCtxPushCurrent(handle);
    if (pushed == CudaApi.SUCCESS) {
      Cleanup.all(step, this::pop);
    } else {
      Cleanup.all(() -> libraries.checkCuda(pushed, "cuCtxPushCurrent"), step);
    }
  }

  public void close() {
    libraries.checkCuda(
        libraries.cuda().cuDevicePrimaryCtxRelease(device), "cuDevicePrimaryCtxRelease");
  }

  private void pop() {
    libraries.checkCuda(libraries.cuda().cuCtxPopCurrent(), "cuCtxPopCurrent");
  }
}
