package dev.lockstep.internal.ml.tree.ops;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * How features become bins. A continuous value's bin is the number of thresholds below it, and a
 * category is its own bin.
 *
 * @param arities by feature, its number of categories, or 0
 * @param columns by feature, its place in a binned row, or -1 if it cannot be split
 * @param width the number of columns
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Binning(int[] arities, double[][] thresholds, int[] columns, int width) {
  public static final int MAX_BINS = 1 << 16;

  public static Binning of(int[] arities, double[][] thresholds) {
    int[] columns = new int[arities.length];
    int width = 0;
    for (int feature = 0; feature < columns.length; feature++) {
      columns[feature] = arities[feature] > 1 || thresholds[feature].length > 0 ? width++ : -1;
    }
    return new Binning(arities, thresholds, columns, width);
  }

  public int bins(int feature) {
    return arities[feature] > 0 ? arities[feature] : thresholds[feature].length + 1;
  }

  public int mostBins() {
    return IntStream.range(0, columns.length).map(this::bins).max().orElse(1);
  }

  public int binOf(int feature, double value) {
    if (arities[feature] > 0) {
      return (int) value;
    }
    // Adding 0 makes one value of 0.0 and -0.0.
    int found = Arrays.binarySearch(thresholds[feature], value + 0.0);
    return found >= 0 ? found : -found - 1;
  }

  /** Returns the bin of a 0 in each column, which a sparse row starts from. */
  public int[] zeroBins() {
    return IntStream.range(0, columns.length)
        .filter(feature -> columns[feature] >= 0)
        .map(feature -> binOf(feature, 0))
        .toArray();
  }
}
