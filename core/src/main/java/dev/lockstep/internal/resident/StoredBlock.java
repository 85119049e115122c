package dev.lockstep.internal.resident;

import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.util.RefCount;
import java.util.List;

/**
 * A block of resident data, in one allocation.
 *
 * @param spilled whether it lies in pinned host memory
 * @param buffers the block's buffers, whose addresses are offsets from the block's
 * @param users counts the partitions that contain it
 */
public record StoredBlock(
    int partition,
    long address,
    long bytes,
    boolean spilled,
    List<MemoryRange> buffers,
    RefCount users) {
  private static final int ALIGNMENT = 64;

  static long align(long bytes) {
    return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  }

  /** Returns the block as a borrowed buffer of bytes, which the caller must close. */
  TaskBuffer lendTo(TaskDevice device) {
    return device.allocator().adopt(address, bytes, spilled);
  }
}
