package dev.lockstep.internal.resident;

import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.RefCount;
import java.util.ArrayList;
import java.util.List;

/**
 * The blocks of one partition on one device. It is freed when the last of its users lets go, since
 * a killed rank may still be reading when the driver drops the data. Thread safe, once it is
 * filled.
 */
final class ResidentPartition {
  private final List<StoredBlock> blocks = new ArrayList<>();
  private final RefCount users =
      new RefCount(
          () ->
              Cleanup.all(blocks.stream().<Runnable>map(block -> block.users()::release).toList()));

  List<StoredBlock> blocks() {
    return blocks;
  }

  long bytes() {
    return blocks.stream().mapToLong(StoredBlock::bytes).sum();
  }

  PartitionSize size() {
    return new PartitionSize(
        bytes(),
        blocks.stream().filter(StoredBlock::spilled).mapToLong(StoredBlock::bytes).sum(),
        blocks.stream().mapToLong(StoredBlock::bytes).max().orElse(0));
  }

  /** Returns the blocks whose middles lie in a range of its bytes, and shares their memory. */
  ResidentPartition slice(long from, long to) {
    ResidentPartition part = new ResidentPartition();
    long start = 0;
    for (StoredBlock block : blocks) {
      long middle = start + block.bytes() / 2;
      if (middle >= from && middle < to) {
        block.users().retain();
        part.blocks.add(block);
      }
      start += block.bytes();
    }
    return part;
  }

  ResidentPartition share() {
    users.retain();
    return this;
  }

  void release() {
    users.release();
  }
}
