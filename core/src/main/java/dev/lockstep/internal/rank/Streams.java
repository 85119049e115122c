package dev.lockstep.internal.rank;

import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.Work;
import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.backend.DeviceDriver;
import dev.lockstep.internal.backend.DeviceQueue;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** A task's own and borrowed streams. Thread safe. */
final class Streams {
  private final TaskDevice device;
  private final Session session;

  /** Guarded by the device's lock. */
  private final Set<Handle> open = new LinkedHashSet<>();

  Streams(TaskDevice device, Session session) {
    this.device = device;
    this.session = session;
  }

  DeviceStream open(Function<DeviceDriver, DeviceQueue> source) {
    return session.get(
        () -> {
          Handle stream = new Handle(new Lane(source.apply(session.memory().driver()), 0));
          open.add(stream);
          return stream;
        });
  }

  Lane laneOf(DeviceStream stream) {
    if (requireNonNull(stream, "The stream is null.") instanceof Handle ours
        && ours.owner() == this) {
      return ours.lane;
    }
    throw new IllegalArgumentException(
        "The stream does not belong to %s. Get it from this communicator's device()."
            .formatted(session.spec().who()));
  }

  /** Makes a stream wait for all of these. The caller holds the device's lock. */
  void precede(Lane later) {
    open.forEach(stream -> later.follow(stream.lane.mark()));
  }

  void closeAll() {
    synchronized (session.memory()) {
      Cleanup.all(open.stream().<Runnable>map(stream -> stream::close).toList());
    }
  }

  private final class Handle implements DeviceStream {
    final Lane lane;

    Handle(Lane lane) {
      this.lane = lane;
    }

    Streams owner() {
      return Streams.this;
    }

    @Override
    public long address() {
      return session.get(() -> lane.queue().address());
    }

    @Override
    public Work copy(DeviceView source, DeviceView target) {
      return new Pending(device).launched(device.copy(lane, source, target), "a copy on a stream");
    }

    @Override
    public Work mark() {
      Lane.Point point = session.submit(lane, List.of(), null, DeviceQueue::mark);
      return new Pending(device).launched(point, "the work on a stream");
    }

    /** Works on a failed communicator too, since try-with-resources gets here then. */
    @Override
    public void close() {
      synchronized (session.memory()) {
        if (open.remove(this)) {
          session.guard(() -> lane.closeInto(session.main()));
        }
      }
    }
  }
}
