package dev.lockstep.internal.ml.als;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Shard;
import java.util.Arrays;

/**
 * The ratings of the rows that a rank solves.
 *
 * @param starts the number of each row's first entry, and then that of all
 * @param entries for each rating, the other side's row and the rating's bits
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record OwnRatings(int[] starts, DeviceView entries) {
  static OwnRatings allocate(Shard shard, Side side, int rank) {
    int first = side.firstRows()[rank];
    long all = Arrays.stream(side.counts(), first, first + side.rows(rank)).asLongStream().sum();
    if (all > Integer.MAX_VALUE - 8) {
      throw new IllegalArgumentException(
          "A rank would have %d ratings, but ALS takes fewer than 2^31 on each. Add ranks."
              .formatted(all));
    }
    int[] starts = new int[side.rows(rank) + 1];
    for (int row = 1; row < starts.length; row++) {
      starts[row] = starts[row - 1] + side.counts()[first + row - 1];
    }
    return new OwnRatings(starts, shard.allocate(ElementType.INT32, 2 * all));
  }

  int rows() {
    return starts.length - 1;
  }
}
