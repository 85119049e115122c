package dev.lockstep.internal.rank;

import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.OffHeap;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What one task attempt loaded. It is freed when the last of its users lets go, since a killed rank
 * may still be reading when the driver drops the data. Thread safe, once it is filled.
 */
final class Parcel {
  private final DeviceMemory memory;
  private final AtomicLong spilledBytes;
  private final List<StoredBlock> blocks = new ArrayList<>();
  private final AtomicInteger users = new AtomicInteger(1);

  /** {@code spilledBytes} is the executor's account. */
  Parcel(DeviceMemory memory, AtomicLong spilledBytes) {
    this.memory = memory;
    this.spilledBytes = spilledBytes;
  }

  List<StoredBlock> blocks() {
    return blocks;
  }

  long bytes() {
    return blocks.stream().mapToLong(StoredBlock::bytes).sum();
  }

  Parcel share() {
    users.incrementAndGet();
    return this;
  }

  void release() {
    if (users.decrementAndGet() == 0) {
      Cleanup.all(blocks.stream().<Runnable>map(block -> () -> free(block)).toList());
    }
  }

  private void free(StoredBlock block) {
    if (block.spilled()) {
      OffHeap.free(block.address());
      spilledBytes.addAndGet(-block.bytes());
    } else if (block.bytes() > 0) {
      memory.free(block.whole());
    }
  }
}
