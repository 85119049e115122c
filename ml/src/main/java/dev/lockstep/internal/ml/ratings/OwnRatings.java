package dev.lockstep.internal.ml.ratings;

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
public record OwnRatings(int[] starts, DeviceView entries) {
  static OwnRatings allocate(Shard shard, Side side, int rank) {
    int first = side.firstRows()[rank];
    int[] counts = Arrays.copyOfRange(side.counts(), first, first + side.rows(rank));
    long all = Arrays.stream(counts).asLongStream().sum();
    if (all > Integer.MAX_VALUE - 8) {
      throw new IllegalArgumentException(
          "A rank would have %d ratings, but ALS takes fewer than 2^31 on each. Add ranks."
              .formatted(all));
    }
    return new OwnRatings(startsOf(counts), shard.allocate(ElementType.INT32, 2 * all));
  }

  /** Returns the sum of the counts before each, and then that of all. */
  static int[] startsOf(int[] counts) {
    int[] starts = new int[counts.length + 1];
    for (int i = 0; i < counts.length; i++) {
      starts[i + 1] = starts[i] + counts[i];
    }
    return starts;
  }

  public int rows() {
    return starts.length - 1;
  }
}
