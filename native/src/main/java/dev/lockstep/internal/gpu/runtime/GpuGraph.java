package dev.lockstep.internal.gpu.runtime;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.util.Cleanup;
import java.util.function.LongToIntFunction;

/** A CUDA graph of one stream's operations, with its executable form. Not thread safe. */
public final class GpuGraph {
  private final GpuContext context;
  private final CudaApi cuda;
  private final GpuStream stream;
  private final long[] graph = new long[1];
  private final long[] executable = new long[1];

  private GpuGraph(GpuContext context, GpuStream stream) {
    this.context = context;
    this.cuda = context.libraries().cuda();
    this.stream = stream;
  }

  /** Returns a graph of what the steps submit to the stream. None of it runs yet. */
  public static GpuGraph capture(GpuContext context, GpuStream stream, Runnable steps) {
    GpuGraph made = new GpuGraph(context, stream);
    try {
      context.run(() -> stream.capture(made.graph, steps));
      context.call(
          "cuGraphInstantiate", () -> made.cuda.cuGraphInstantiate(made.executable, made.graph[0]));
    } catch (RuntimeException | Error e) {
      Cleanup.after(e, made::destroy);
      throw e;
    }
    return made;
  }

  /** Queues it as one operation. */
  public void launch() {
    stream.submit("cuGraphLaunch", () -> cuda.cuGraphLaunch(executable[0], stream.address()));
  }

  /** Destroys it. CUDA puts that off until its pending launches have finished. */
  public void destroy() {
    context.release(
        () ->
            Cleanup.all(
                () -> destroy(executable[0], "cuGraphExecDestroy", cuda::cuGraphExecDestroy),
                () -> destroy(graph[0], "cuGraphDestroy", cuda::cuGraphDestroy)));
  }

  private void destroy(long handle, String name, LongToIntFunction call) {
    if (handle != 0) {
      context.libraries().checkCuda(call.applyAsInt(handle), name);
    }
  }
}
