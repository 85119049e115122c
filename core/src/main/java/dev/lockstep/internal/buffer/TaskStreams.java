package dev.lockstep.internal.buffer;

import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.Work;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.util.Cleanup;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** The streams that a task has opened or borrowed beside the main one. Thread safe. */
public final class TaskStreams {
  private final TaskDevice device;
  private final RankContext context;

  /** Guarded by the device's lock. */
  private final Set<TaskStream> open = new LinkedHashSet<>();

  TaskStreams(TaskDevice device, RankContext context) {
    this.device = device;
    this.context = context;
  }

  DeviceStream open(Function<DeviceDriver, BackendStream> source) {
    return context.lockAndGet(
        () -> {
          TaskStream stream =
              new TaskStream(new TrackedStream(source.apply(context.deviceContext().driver()), 0));
          open.add(stream);
          return stream;
        });
  }

  public TrackedStream tracked(DeviceStream stream) {
    if (requireNonNull(stream, "The stream is null.") instanceof TaskStream ours
        && ours.owner() == this) {
      return ours.tracked;
    }
    throw new IllegalArgumentException(
        "The stream does not belong to %s. Get it from this communicator's device()."
            .formatted(context.spec().who()));
  }

  /** Makes a stream wait for all that is on the open ones. The caller holds the device's lock. */
  void orderAllBefore(TrackedStream later) {
    open.forEach(stream -> later.follow(stream.tracked.mark()));
  }

  public void closeAll() {
    synchronized (context.lock()) {
      Cleanup.all(open.stream().<Runnable>map(stream -> stream::close).toList());
    }
  }

  private final class TaskStream implements DeviceStream {
    final TrackedStream tracked;

    TaskStream(TrackedStream tracked) {
      this.tracked = tracked;
    }

    TaskStreams owner() {
      return TaskStreams.this;
    }

    @Override
    public long address() {
      return context.lockAndGet(() -> tracked.backendStream().address());
    }

    @Override
    public Work copy(DeviceView source, DeviceView target) {
      return new TaskWork(device)
          .launched(device.copy(tracked, source, target), "a copy on a stream");
    }

    @Override
    public Work mark() {
      TrackedStream.Point point =
          device.lockAndEnqueue(tracked, List.of(), null, BackendStream::mark);
      return new TaskWork(device).launched(point, "the work on a stream");
    }

    /** Must work on a failed communicator too, since try-with-resources calls it then. */
    @Override
    public void close() {
      synchronized (context.lock()) {
        if (open.remove(this)) {
          context.failures().failOnError(() -> tracked.closeInto(context.main()));
        }
      }
    }
  }
}
