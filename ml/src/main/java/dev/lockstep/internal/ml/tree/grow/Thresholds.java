package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.RowSample;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.spark.shim.mllib.Sampling;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;

/**
 * The thresholds that MLlib gives continuous features: weighted quantiles of a sample of the rows.
 */
final class Thresholds {
  static final int MIN_SAMPLE = 10_000;

  private final int splits;
  private final double expectedWeight;
  private final boolean weighted;

  private Thresholds(int splits, double expectedWeight, boolean weighted) {
    this.weighted = weighted;
    this.splits = splits;
    this.expectedWeight = expectedWeight;
  }

  /**
   * Returns each feature's, which are none for one that has categories. It is collective.
   *
   * @param maxBins of a continuous feature
   */
  static double[][] find(
      FitContext context, RowNumbers numbers, TreeSettings settings, int[] arities, int maxBins) {
    double[][] thresholds = new double[arities.length][0];
    if (Arrays.stream(arities).allMatch(arity -> arity > 0)) {
      return thresholds;
    }
    long rows = numbers.trainingRows();
    // MLlib squares an int, which overflows from 46,341 bins.
    double fraction = Math.min(1, (double) Math.max(maxBins * maxBins, MIN_SAMPLE) / (double) rows);
    long[] wanted =
        fraction == 1
            ? LongStream.range(0, rows).toArray()
            : draw(context, numbers, fraction, settings.seed());
    RowNumbers.Sample sample = numbers.sample(wanted, settings.weighted());

    // The values that are not 0, and their weights, by feature.
    int[] ends = new int[arities.length + 1];
    sample.rows().forEach(row -> forEachValue(row, (feature, value) -> ends[feature + 1]++));
    Arrays.parallelPrefix(ends, Math::addExact);
    int[] next = ends.clone();
    double[] values = new double[ends[arities.length]];
    double[] weights = new double[values.length];
    for (int i = 0; i < wanted.length; i++) {
      double weight = sample.weights()[i];
      forEachValue(
          sample.rows().get(i),
          (feature, value) -> {
            values[next[feature]] = value;
            weights[next[feature]++] = weight;
          });
    }
    Thresholds finder =
        new Thresholds(maxBins - 1, fraction * context.stats().weight(), settings.weighted());
    context
        .workers()
        .forEach(
            arities.length,
            feature -> {
              if (arities[feature] == 0 && ends[feature] < ends[feature + 1]) {
                thresholds[feature] = finder.of(values, weights, ends[feature], ends[feature + 1]);
              }
            });
    return thresholds;
  }

  /** Rank 0 draws them, since that takes logarithms, whose last bits differ between hosts. */
  private static long[] draw(FitContext context, RowNumbers numbers, double fraction, long seed) {
    return context
        .drawnOnRoot(
            () ->
                RowSample.thin(
                    numbers.partitionRows(), fraction, Sampling.generator(seed).nextInt()))
        .stream()
        .mapToLong(Long::longValue)
        .toArray();
  }

  private interface ValueVisitor {
    void visit(int feature, double value);
  }

  private static void forEachValue(Vector row, ValueVisitor visitor) {
    int[] indices = row instanceof SparseVector sparse ? sparse.indices() : null;
    double[] values = row instanceof SparseVector sparse ? sparse.values() : row.toArray();
    for (int i = 0; i < values.length; i++) {
      if (values[i] != 0) {
        visitor.visit(indices == null ? i : indices[i], values[i]);
      }
    }
  }

  private double[] of(double[] values, double[] weights, int from, int to) {
    // As in MLlib, 0 gets all the weight that a sample should have and the other values lack.
    double ofZero =
        expectedWeight - (weighted ? Arrays.stream(weights, from, to).sum() : to - from);
    boolean hasZero = ofZero > Math.ulp(1.0) * (to - from) * 100;
    double[] distinct = new double[to - from + (hasZero ? 1 : 0)];
    System.arraycopy(values, from, distinct, 0, to - from);
    Arrays.sort(distinct);
    double[] repeats = new double[distinct.length];
    int count = 0;
    for (double value : distinct) {
      if (count == 0 || value != distinct[count - 1]) {
        distinct[count++] = value;
      }
      repeats[count - 1]++;
    }
    double[] sums = weighted ? new double[count] : Arrays.copyOf(repeats, count);
    for (int i = from; weighted && i < to; i++) {
      sums[Arrays.binarySearch(distinct, 0, count, values[i])] += weights[i];
    }
    if (hasZero) {
      sums[Arrays.binarySearch(distinct, 0, count, 0.0)] = ofZero;
    }
    return between(distinct, sums);
  }

  /**
   * Cuts wherever the weight so far is nearer to the next quantile than it would be after a value.
   */
  private double[] between(double[] values, double[] weights) {
    DoubleStream.Builder cuts = DoubleStream.builder();
    double stride = expectedWeight / (splits + 1);
    double quantile = stride;
    double passed = weights[0];
    for (int i = 1; i < weights.length; passed += weights[i++]) {
      if (weights.length - 1 <= splits
          || Math.abs(passed - quantile) < Math.abs(passed + weights[i] - quantile)) {
        cuts.add((values[i - 1] + values[i]) / 2);
        quantile += stride;
      }
    }
    return cuts.build().limit(Binning.MAX_BINS - 1).toArray();
  }
}
