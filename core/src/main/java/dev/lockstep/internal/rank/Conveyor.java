package dev.lockstep.internal.rank;

import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.DeviceQueue;
import java.util.function.LongConsumer;

/**
 * A loading task's pinned memory. The task fills one half while the device reads the other, and
 * holds the device's lock only to queue a copy, so that all cores load at once. Not thread safe.
 */
final class Conveyor {
  static final long PIECE_BYTES = 2 << 20;
  static final long BYTES = 2 * PIECE_BYTES;

  private final DeviceMemory memory;
  private final Watch watch;

  /** By half, the ticket of the last copy out of it. */
  private final long[] busyUntil = new long[2];

  private long base;
  private int half;

  Conveyor(DeviceMemory memory, Watch watch) {
    this.memory = memory;
    this.watch = watch;
  }

  /** {@code fill} writes up to a piece at the address that it gets. */
  void send(long target, long bytes, LongConsumer fill) {
    if (base == 0) {
      base = memory.takeConveyor(watch.start("the device to fall idle"));
    }
    half = 1 - half;
    await(busyUntil[half]);
    long staged = base + half * PIECE_BYTES;
    fill.accept(staged);
    synchronized (memory) {
      memory.checkOpen();
      DeviceQueue queue = memory.driver().stream();
      queue.copy(target, staged, bytes);
      busyUntil[half] = queue.lastTicket();
    }
  }

  void drain() {
    await(busyUntil[half]);
  }

  /** A copy that is still pending is then of data that no one will read. */
  void close() {
    if (base != 0) {
      memory.giveConveyor(base);
    }
  }

  private void await(long ticket) {
    for (Wait wait = watch.start("a copy to the device"); ; wait.pause()) {
      DeviceQueue queue;
      synchronized (memory) {
        memory.checkOpen();
        queue = memory.driver().stream();
        if (queue.isComplete(ticket)) {
          return;
        }
      }
      queue.advance(ticket);
    }
  }
}
