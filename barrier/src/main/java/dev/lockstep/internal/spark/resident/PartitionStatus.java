package dev.lockstep.internal.spark.resident;

import dev.lockstep.internal.resident.PartitionSize;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.placement.RankSlot;
import java.io.Serializable;

/**
 * A loaded partition on one slot, as the driver knows it.
 *
 * @param attempt the task attempt that loaded it, or a negative number if it was moved here
 * @param whole false if other slots have others of the partition's blocks
 * @param summary what the loader said of the whole partition
 */
record PartitionStatus<S extends Serializable>(
    int partition,
    RankSlot slot,
    int round,
    long attempt,
    PartitionSize size,
    boolean whole,
    S summary)
    implements LoadTask.Outcome {
  long bytes() {
    return size.bytes();
  }

  ResidentStore.Key storeKey(long data) {
    return new ResidentStore.Key(data, round, attempt);
  }

  PartitionStatus<S> at(RankSlot other) {
    return new PartitionStatus<>(partition, other, round, attempt, size, whole, summary);
  }
}
