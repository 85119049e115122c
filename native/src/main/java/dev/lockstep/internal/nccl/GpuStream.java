package dev.lockstep.internal.nccl;

import dev.lockstep.internal.Cleanup;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * A CUDA stream whose operations have tickets. Not thread safe.
 *
 * <p>The latest operation is done when the stream is, so it needs no event. One is recorded only
 * when another operation queues behind it, which spares a call-then-wait loop that cost.
 */
final class GpuStream {
  private final GpuContext context;
  private final Libraries libraries;
  private final CudaApi cuda;
  private final long handle;
  private final Deque<Marker> markers = new ArrayDeque<>();
  private final Deque<Long> spareEvents = new ArrayDeque<>();
  private long lastTicket;
  private long completed;

  private record Marker(long ticket, long event) {}

  /** Takes over the stream. */
  GpuStream(GpuContext context, long handle) {
    this.context = context;
    this.libraries = context.libraries();
    this.cuda = libraries.cuda();
    this.handle = handle;
  }

  long handle() {
    return handle;
  }

  long lastTicket() {
    return lastTicket;
  }

  /** Runs a step that queues one operation, in the GPU's context. */
  void submit(Runnable launch) {
    context.run(
        () -> {
          if (completed < lastTicket) {
            mark();
          }
          // Before the launch: one that fails may still have queued something.
          lastTicket++;
          launch.run();
        });
  }

  boolean isComplete(long ticket) {
    if (ticket > completed
        && ticket == lastTicket
        && isReady(cuda.cuStreamQuery(handle), "cuStreamQuery")) {
      completed = lastTicket;
      while (!markers.isEmpty()) {
        spareEvents.push(markers.remove().event());
      }
    }
    while (ticket > completed
        && ticket < lastTicket
        && isReady(cuda.cuEventQuery(markers.element().event()), "cuEventQuery")) {
      Marker passed = markers.remove();
      completed = passed.ticket();
      spareEvents.push(passed.event());
    }
    return ticket <= completed;
  }

  /** The GPU's context must be current. */
  void close() {
    List<Runnable> steps = new ArrayList<>();
    markers.forEach(marker -> spareEvents.push(marker.event()));
    spareEvents.forEach(
        event ->
            steps.add(() -> libraries.checkCuda(cuda.cuEventDestroy(event), "cuEventDestroy")));
    steps.add(() -> libraries.checkCuda(cuda.cuStreamDestroy(handle), "cuStreamDestroy"));
    Cleanup.all(steps);
  }

  private void mark() {
    if (spareEvents.isEmpty()) {
      long[] out = new long[1];
      libraries.checkCuda(cuda.cuEventCreate(out), "cuEventCreate");
      spareEvents.push(out[0]);
    }
    libraries.checkCuda(cuda.cuEventRecord(spareEvents.element(), handle), "cuEventRecord");
    markers.add(new Marker(lastTicket, spareEvents.pop()));
  }

  private boolean isReady(int result, String call) {
    if (result == CudaApi.NOT_READY) {
      return false;
    }
    libraries.checkCuda(result, call);
    return true;
  }
}
