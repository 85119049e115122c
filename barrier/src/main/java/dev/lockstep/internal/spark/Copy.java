package dev.lockstep.internal.spark;

import dev.lockstep.internal.rank.Depot;
import dev.lockstep.internal.rank.ParcelSize;
import java.io.Serializable;

/**
 * A loaded partition on one seat, as the driver knows it.
 *
 * @param attempt the task attempt that loaded it, or a negative number if it was moved here
 * @param whole false if other seats have others of the partition's blocks
 * @param summary what the loader said of the whole partition
 */
record Copy<S extends Serializable>(
    int partition, Seat seat, int round, long attempt, ParcelSize size, boolean whole, S summary)
    implements LoadTask.Outcome {
  long bytes() {
    return size.bytes();
  }

  Depot.Key storeKey(long data) {
    return new Depot.Key(data, round, attempt);
  }

  Copy<S> at(Seat other) {
    return new Copy<>(partition, other, round, attempt, size, whole, summary);
  }
}
