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

/** A task's own and borrowed streams. Thread safe. */
public final class TaskStreams {
  private final TaskDevice device;
  private final RankContext session;

  /** Guarded by the device's lock. */
  private final Set<Handle> open = new LinkedHashSet<>();

  TaskStreams(TaskDevice device, RankContext session) {
    this.device = device;
    this.session = session;
  }

  DeviceStream open(Function<DeviceDriver, BackendStream> source) {
    return session.lockAndGet(
        () -> {
          Handle stream = new Handle(new TrackedStream(source.apply(session.memory().driver()), 0));
          open.add(stream);
          return stream;
        });
  }

  public TrackedStream laneOf(DeviceStream stream) {
    if (requireNonNull(stream, "The stream is null.") instanceof Handle ours
        && ours.owner() == this) {
      return ours.lane;
    }
    throw new IllegalArgumentException(
        "The stream does not belong to %s. Get it from this communicator's device()."
            .formatted(session.spec().who()));
  }

  /** Makes a stream wait for all of these. The caller holds the device's lock. */
  void precede(TrackedStream later) {
    open.forEach(stream -> later.follow(stream.lane.mark()));
  }

  public void closeAll() {
    synchronized (session.lock()) {
      Cleanup.all(open.stream().<Runnable>map(stream -> stream::close).toList());
    }
  }

  private final class Handle implements DeviceStream {
    final TrackedStream lane;

    Handle(TrackedStream lane) {
      this.lane = lane;
    }

    TaskStreams owner() {
      return TaskStreams.this;
    }

    @Override
    public long address() {
      return session.lockAndGet(() -> lane.queue().address());
    }

    @Override
    public Work copy(DeviceView source, DeviceView target) {
      return new TaskWork(device).launched(device.copy(lane, source, target), "a copy on a stream");
    }

    @Override
    public Work mark() {
      TrackedStream.Point point = device.lockAndEnqueue(lane, List.of(), null, BackendStream::mark);
      return new TaskWork(device).launched(point, "the work on a stream");
    }

    /** Works on a failed communicator too, since try-with-resources gets here then. */
    @Override
    public void close() {
      synchronized (session.lock()) {
        if (open.remove(this)) {
          session.failures().failOnError(() -> lane.closeInto(session.main()));
        }
      }
    }
  }
}
