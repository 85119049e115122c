package dev.lockstep.internal.ml.train;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.RowOps;
import java.io.Serializable;
import java.util.Arrays;

/**
 * The features' weighted means, and their sums of squares about those: exactly 0 for a constant.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Moments(double[] mean, double[] spread) implements Serializable {
  /**
   * A column is constant if correcting for the mean's rounding error leaves less than this share of
   * its sum of squares.
   */
  private static final double CONSTANT = 1e-9;

  /** Takes two passes, since sums of raw squares lose the digits of a small spread. */
  public static Moments of(FitContext context) {
    return about(about(new double[context.features()], context).mean, context);
  }

  /** Returns the most heap that finding them takes: a shift, the sums, and the two results. */
  public static double bytes(double features) {
    return HeapBudget.arrays(3, features) + HeapBudget.arrays(1, RowOps.MOMENTS * features);
  }

  private static Moments about(double[] shift, FitContext context) {
    RowStats stats = context.stats();
    double[] sums =
        context.sum(RowOps.MOMENTS * shift.length, own -> context.local().moments(shift, own));
    Moments moments = new Moments(new double[shift.length], new double[shift.length]);
    for (int j = 0; j < shift.length; j++) {
      int at = RowOps.MOMENTS * j;
      double unstored =
          (long) sums[at + 3] == stats.storedRows()
              ? 0
              : Math.max(0, stats.weight() - sums[at + 2]);
      double first = sums[at] - unstored * shift[j];
      double second = sums[at + 1] + unstored * shift[j] * shift[j];
      if (!Double.isFinite(second)) {
        throw new IllegalArgumentException(
            "The squares of feature %d overflow a double. Scale it down.".formatted(j));
      }
      double spread = second - first * (first / stats.weight());
      moments.mean[j] = shift[j] + first / stats.weight();
      moments.spread[j] = spread > CONSTANT * second ? spread : 0;
    }
    return moments;
  }

  /** Returns the unbiased standard deviations. */
  public double[] deviations(RowStats stats) {
    return Arrays.stream(spread).map(stats::sampleDeviation).toArray();
  }

  /**
   * Returns the shift that centres a Gram matrix. Sparse rows stay sparse: a mean that is below the
   * deviation costs a bit at most, and is left to the column of ones.
   */
  public double[] centring(RowStats stats) {
    double[] shift = new double[mean.length + 2];
    for (int j = 0; j < mean.length; j++) {
      boolean small = mean[j] * mean[j] * stats.weight() < spread[j];
      shift[1 + j] = stats.isSparse() && small ? 0 : mean[j];
    }
    shift[mean.length + 1] = stats.labelMean();
    return shift;
  }
}
