package dev.lockstep.internal.resident;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.util.HostMemory;
import dev.lockstep.internal.util.Units;
import java.util.List;
import java.util.function.Supplier;

/**
 * A check that refuses resident data which would exhaust the host or the container. The options'
 * caps cannot do that, since they hold for each executor alone, and Linux grants more memory than
 * it has. All of an executor's loading tasks share one, so that small partitions add up. Thread
 * safe.
 */
final class HostGuard {
  /**
   * The bytes between two checks, since reading the system's figures costs more than storing a
   * small block.
   */
  private static final long CHECK_BYTES = 8 << 20;

  private final Supplier<List<HostMemory>> limits;

  @GuardedBy("this")
  private long uncheckedBytes = CHECK_BYTES;

  HostGuard(Supplier<List<HostMemory>> limits) {
    this.limits = limits;
  }

  /** Throws unless there is room for that many more bytes. */
  synchronized void check(long bytes, String who) {
    if (uncheckedBytes + bytes < CHECK_BYTES) {
      uncheckedBytes += bytes;
      return;
    }
    uncheckedBytes = CHECK_BYTES; // So that the block after a refusal is checked too.
    for (HostMemory memory : limits.get()) {
      if (!memory.hasRoomFor(bytes)) {
        throw new OutOfDeviceMemoryException(
            "%s has no room for %s more of resident data: its host or container has only %s left of %s. Add executors, free memory there, or in a container raise spark.executor.memoryOverhead."
                .formatted(
                    who,
                    Units.size(bytes),
                    Units.size(memory.available()),
                    Units.size(memory.total())));
      }
    }
    uncheckedBytes = 0;
  }
}
