package dev.lockstep.internal.gpu.runtime;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntSupplier;

/**
 * A CUDA stream whose operations have sequence numbers. Not thread safe.
 *
 * <p>On a private stream the latest operation is complete when the stream is idle, so it needs no
 * event. An event is recorded only when another operation follows. A loop that waits after each
 * call therefore records none.
 */
public final class GpuStream implements BackendStream {
  /** Who queues work on a stream, and who destroys it. */
  public enum Ownership {
    /** Only Lockstep uses it. */
    PRIVATE,
    /** Lockstep made it and destroys it, and users may queue work on it too. */
    SHARED,
    /** Another library made it and destroys it. */
    BORROWED
  }

  /**
   * Polling frees completed events. A stream that only orders other streams is never polled, so it
   * polls itself once it has this many.
   */
  private static final int EVENTS_BEFORE_REUSE = 300;

  private final GpuContext context;
  private final GpuLibraries libraries;
  private final CudaApi cuda;
  private final long handle;
  private final Ownership ownership;

  /** The events of operations that are not known to be complete, by sequence number. */
  private final NavigableMap<Long, Long> events = new TreeMap<>();

  private final Deque<Long> freeEvents = new ArrayDeque<>();
  private long lastSequence;
  private long completed;
  private boolean capturing;

  public GpuStream(GpuContext context, long handle, Ownership ownership) {
    this.context = context;
    this.libraries = context.libraries();
    this.cuda = libraries.cuda();
    this.handle = handle;
    this.ownership = ownership;
  }

  @Override
  public long address() {
    return handle;
  }

  @Override
  public long lastSequence() {
    return lastSequence;
  }

  public boolean isBorrowed() {
    return ownership == Ownership.BORROWED;
  }

  /** Runs a step that queues one operation, in the stream's context. */
  public void submit(Runnable launch) {
    if (capturing) {
      launch.run();
      return;
    }
    context.run(
        () -> {
          recordLatest();
          // Count it first, since a launch that fails may still have queued something.
          lastSequence++;
          launch.run();
          if (ownership != Ownership.PRIVATE) {
            recordLatest();
          }
        });
  }

  public void submit(String name, IntSupplier call) {
    submit(() -> libraries.checkCuda(call.getAsInt(), name));
  }

  /**
   * Runs steps whose operations go into a CUDA graph, and so get no sequence numbers. It writes the
   * graph to {@code out[0]}, even if a step fails. The stream's context must be current.
   */
  void capture(long[] out, Runnable steps) {
    libraries.checkCuda(cuda.cuStreamBeginCapture(handle), "cuStreamBeginCapture");
    capturing = true;
    Runnable end =
        () -> {
          capturing = false;
          libraries.checkCuda(cuda.cuStreamEndCapture(out, handle), "cuStreamEndCapture");
        };
    try {
      steps.run();
    } catch (RuntimeException | Error e) {
      Cleanup.after(e, end);
      throw e;
    }
    end.run();
  }

  @Override
  public void copy(long to, long from, long bytes) {
    submit("cuMemcpyAsync", () -> cuda.cuMemcpyAsync(to, from, bytes, handle));
  }

  @Override
  public void copyAll(List<Copy> copies) {
    if (capturing) {
      // CUDA cannot capture a batch.
      copies.forEach(copy -> copy(copy.to(), copy.from(), copy.bytes()));
      return;
    }
    long[] to = copies.stream().mapToLong(Copy::to).toArray();
    long[] from = copies.stream().mapToLong(Copy::from).toArray();
    long[] bytes = copies.stream().mapToLong(Copy::bytes).toArray();
    submit("cuMemcpyBatchAsync", () -> cuda.cuMemcpyBatchAsync(to, from, bytes, handle));
  }

  @Override
  public void zero(long address, long bytes) {
    submit("cuMemsetD8Async", () -> cuda.cuMemsetD8Async(address, (byte) 0, bytes, handle));
  }

  @Override
  public void mark() {
    submit(() -> {});
  }

  /** A wait takes the event's state as it is now, so the event can be used again. */
  @Override
  public void waitFor(BackendStream other, long sequence) {
    GpuStream earlier = (GpuStream) other;
    if (sequence > earlier.completed) {
      if (!earlier.events.containsKey(sequence)) {
        earlier.context.run(earlier::recordLatest);
      }
      long event = requireNonNull(earlier.events.get(sequence));
      submit("cuStreamWaitEvent", () -> cuda.cuStreamWaitEvent(handle, event));
    }
  }

  @Override
  public boolean isComplete(long sequence) {
    if (sequence > completed) {
      Long event = events.get(sequence);
      if (event == null
          ? !isReady(cuda.cuStreamQuery(handle), "cuStreamQuery")
          : !isReady(cuda.cuEventQuery(event), "cuEventQuery")) {
        return false;
      }
      completed = sequence;
      while (!events.isEmpty() && events.firstKey() <= sequence) {
        freeEvents.push(events.pollFirstEntry().getValue());
      }
    }
    return true;
  }

  /** CUDA releases a stream or an event only once the work that it covers is done. */
  @Override
  public void close() {
    List<Runnable> steps = new ArrayList<>();
    freeEvents.addAll(events.values());
    freeEvents.forEach(
        event ->
            steps.add(() -> libraries.checkCuda(cuda.cuEventDestroy(event), "cuEventDestroy")));
    if (ownership != Ownership.BORROWED) {
      steps.add(() -> libraries.checkCuda(cuda.cuStreamDestroy(handle), "cuStreamDestroy"));
    }
    context.release(() -> Cleanup.all(steps));
  }

  /** Gives the latest operation an event, if it is pending and has none. */
  private void recordLatest() {
    if (completed == lastSequence || events.containsKey(lastSequence)) {
      return;
    }
    if (freeEvents.isEmpty() && events.size() >= EVENTS_BEFORE_REUSE) {
      boolean unused = isComplete(events.firstKey());
    }
    if (freeEvents.isEmpty()) {
      long[] out = new long[1];
      libraries.checkCuda(cuda.cuEventCreate(out), "cuEventCreate");
      freeEvents.push(out[0]);
    }
    libraries.checkCuda(cuda.cuEventRecord(freeEvents.element(), handle), "cuEventRecord");
    events.put(lastSequence, freeEvents.pop());
  }

  private boolean isReady(int result, String call) {
    if (result == CudaApi.NOT_READY) {
      return false;
    }
    libraries.checkCuda(result, call);
    return true;
  }
}
