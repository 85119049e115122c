package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Arithmetic;
import java.io.Serializable;
import java.util.Arrays;

/**
 * The features' weighted means, and their sums of squares about those: exactly 0 for a constant.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Moments(double[] mean, double[] spread) implements Serializable {
  /** With less of its squares left once the mean's own error is taken out, a column is constant. */
  private static final double CONSTANT = 1e-9;

  /** Takes two passes, since sums of raw squares lose the digits of a small spread. */
  public static Moments of(Table table) {
    return about(about(new double[table.features()], table).mean, table);
  }

  /** Returns the most heap that finding them takes: a shift, the sums, and the two results. */
  static double bytes(double features) {
    return Heap.arrays(3, features) + Heap.arrays(1, Arithmetic.MOMENTS * features);
  }

  private static Moments about(double[] shift, Table table) {
    Tally tally = table.tally();
    double[] sums = table.sum(table.local().moments(shift));
    Moments moments = new Moments(new double[shift.length], new double[shift.length]);
    for (int j = 0; j < shift.length; j++) {
      int at = Arithmetic.MOMENTS * j;
      double unstored =
          (long) sums[at + 3] == tally.weightedRows()
              ? 0
              : Math.max(0, tally.weight() - sums[at + 2]);
      double first = sums[at] - unstored * shift[j];
      double second = sums[at + 1] + unstored * shift[j] * shift[j];
      if (!Double.isFinite(second)) {
        throw new IllegalArgumentException(
            "The squares of feature %d overflow a double. Scale it down.".formatted(j));
      }
      double spread = second - first * (first / tally.weight());
      moments.mean[j] = shift[j] + first / tally.weight();
      moments.spread[j] = spread > CONSTANT * second ? spread : 0;
    }
    return moments;
  }

  /** Returns the unbiased standard deviations. */
  public double[] deviations(Tally tally) {
    return Arrays.stream(spread).map(tally::sampleDeviation).toArray();
  }

  /**
   * Returns the shift that centres a Gram matrix. Sparse rows stay sparse: a mean that is below the
   * deviation costs a bit at most, and is left to the column of ones.
   */
  double[] centring(Tally tally) {
    double[] shift = new double[mean.length + 2];
    for (int j = 0; j < mean.length; j++) {
      boolean small = mean[j] * mean[j] * tally.weight() < spread[j];
      shift[1 + j] = tally.isSparse() && small ? 0 : mean[j];
    }
    shift[mean.length + 1] = tally.labelMean();
    return shift;
  }
}
