package dev.lockstep.internal.ml.logistic;

import dev.lockstep.internal.ml.optim.Scaling;
import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.Param;

/**
 * The bounds of a logistic model: of its coefficients, by feature and then by output, and then of
 * its intercepts. One that the user did not set is infinite.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Bounds(double[] lower, double[] upper, int outputs) implements Serializable {
  /** Refuses bounds that have the wrong shape, or that no number lies within. */
  static Bounds of(LogisticRegression from, int features, int outputs) {
    int length = Math.multiplyExact(features + 1, outputs);
    Bounds bounds = new Bounds(new double[length], new double[length], outputs);
    Arrays.fill(bounds.lower, Double.NEGATIVE_INFINITY);
    Arrays.fill(bounds.upper, Double.POSITIVE_INFINITY);
    bounds.readCoefficients(from, from.lowerBoundsOnCoefficients(), bounds.lower);
    bounds.readCoefficients(from, from.upperBoundsOnCoefficients(), bounds.upper);
    bounds.readIntercepts(from, from.lowerBoundsOnIntercepts(), bounds.lower);
    bounds.readIntercepts(from, from.upperBoundsOnIntercepts(), bounds.upper);
    IntStream.range(0, length).forEach(bounds::check);
    return bounds;
  }

  /** Centring would move the intercepts, so it is done only if they are free. */
  boolean interceptsAreFree() {
    return IntStream.range(lower.length - outputs, lower.length)
        .allMatch(i -> Double.isInfinite(lower[i]) && Double.isInfinite(upper[i]));
  }

  /** Returns the bounds of a point. */
  Bounds standardised(Scaling scaling) {
    return new Bounds(standardised(lower, scaling), standardised(upper, scaling), outputs);
  }

  private double[] standardised(double[] bounds, Scaling scaling) {
    double[] scaled = Arrays.copyOf(bounds, scaling.length());
    for (int i = 0; i < scaling.coefficients(); i++) {
      // A constant feature would turn an infinite bound into NaN.
      scaled[i] *= Double.isInfinite(scaled[i]) ? 1 : scaling.deviations()[i / outputs];
    }
    return scaled;
  }

  private int features() {
    return lower.length / outputs - 1;
  }

  private void readCoefficients(LogisticRegression from, Param<Matrix> param, double[] target) {
    if (from.isSet(param)) {
      Matrix given = from.getOrDefault(param);
      if (given.numRows() != outputs || given.numCols() != features()) {
        throw new IllegalArgumentException(
            "%s is %d x %d, but the model has %d x %d coefficients. Give a column for each feature, and one row, or for the family 'multinomial' one for each class."
                .formatted(param.name(), given.numRows(), given.numCols(), outputs, features()));
      }
      System.arraycopy(given.toArray(), 0, target, 0, features() * outputs);
    }
  }

  private void readIntercepts(LogisticRegression from, Param<Vector> param, double[] target) {
    if (from.isSet(param)) {
      Vector given = from.getOrDefault(param);
      if (given.size() != outputs) {
        throw new IllegalArgumentException(
            "%s has %d elements, but the model has %d intercept(s). Give one, or for the family 'multinomial' one for each class."
                .formatted(param.name(), given.size(), outputs));
      }
      System.arraycopy(given.toArray(), 0, target, features() * outputs, outputs);
    }
  }

  private void check(int i) {
    if (!(lower[i] <= upper[i]) || (lower[i] == upper[i] && Double.isInfinite(lower[i]))) {
      String what =
          i / outputs < features()
              ? "Coefficient (%d, %d)".formatted(i % outputs, i / outputs)
              : "Intercept " + i % outputs;
      throw new IllegalArgumentException(
          "%s has the lower bound %s and the upper bound %s. Give bounds that a finite number lies within."
              .formatted(what, lower[i], upper[i]));
    }
  }
}
