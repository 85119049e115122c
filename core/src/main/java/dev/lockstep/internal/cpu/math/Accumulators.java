package dev.lockstep.internal.cpu.math;

import dev.lockstep.internal.expression.Reduction;
import java.util.Arrays;

/** The running results of one reduction for several outputs. Not thread safe. */
final class Accumulators {
  private final Reduction reduction;

  /** A maximum is kept as the minimum of the negated terms. */
  private final double sign;

  private final double[] values;

  /** Of the picked terms, or -1 before the first. */
  private final long[] places;

  Accumulators(Reduction reduction, int outputs) {
    this.reduction = reduction;
    this.sign = reduction.picksLargest() ? -1 : 1;
    this.values = new double[outputs];
    this.places = new long[outputs];
    Arrays.fill(values, reduction == Reduction.SUM ? 0 : Double.POSITIVE_INFINITY);
    Arrays.fill(places, -1);
  }

  /** Adds terms to one output. */
  void addToOne(int output, double[] terms, int count, long firstPlace, long placeStep) {
    if (reduction == Reduction.SUM) {
      double sum = 0;
      for (int n = 0; n < count; n++) {
        sum += terms[n];
      }
      values[output] += sum;
    } else {
      for (int n = 0; n < count; n++) {
        pick(output, sign * terms[n], firstPlace + n * placeStep);
      }
    }
  }

  /** Adds one term to each of a run of outputs. */
  void addToEach(int firstOutput, double[] terms, int count, long place) {
    for (int n = 0; n < count; n++) {
      if (reduction == Reduction.SUM) {
        values[firstOutput + n] += terms[n];
      } else {
        pick(firstOutput + n, sign * terms[n], place);
      }
    }
  }

  void copyTo(double[] results) {
    for (int output = 0; output < values.length; output++) {
      results[output] = reduction.givesPlace() ? (double) places[output] : sign * values[output];
    }
  }

  private void pick(int output, double term, long place) {
    double held = values[output];
    if (term > held) {
      return;
    }
    boolean ties = term == held || (Double.isNaN(term) && Double.isNaN(held));
    if (ties ? places[output] < 0 || place < places[output] : !Double.isNaN(held)) {
      values[output] = term;
      places[output] = place;
    }
  }
}
