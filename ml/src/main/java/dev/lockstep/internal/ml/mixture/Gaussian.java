package dev.lockstep.internal.ml.mixture;

import dev.lockstep.internal.ml.train.WeightedMoments;
import dev.ludovic.netlib.lapack.LAPACK;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vector;
import org.netlib.util.intW;

/**
 * One part of a mixture.
 *
 * @param weight its share of the rows
 * @param covariance a whole square
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Gaussian(double weight, double[] mean, double[] covariance) implements Serializable {

  /**
   * The logarithm of a row's weighted density is {@code constant}, less half the squares of the
   * row's products with the axes, once the mean has been taken from it.
   *
   * @param axes one after another
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Whitening(double[] axes, double constant) {}

  /** Returns MLlib's start from a few rows: their mean and their variances. */
  static Gaussian around(List<Vector> rows, double[] weights, double allWeight) {
    int d = rows.get(0).size();
    double weight = Arrays.stream(weights).sum();
    double[][] values = rows.stream().map(Vector::toArray).toArray(double[][]::new);
    double[] mean = new double[d];
    double[] covariance = new double[d * d];
    for (int j = 0; j < d; j++) {
      for (int i = 0; i < values.length; i++) {
        mean[j] += weights[i] * values[i][j];
      }
      mean[j] *= 1 / weight;
      for (int i = 0; i < values.length; i++) {
        covariance[j * d + j] += weights[i] * Math.pow(values[i][j] - mean[j], 2) / weight;
      }
    }
    return new Gaussian(weight / allWeight, mean, covariance);
  }

  static Gaussian of(WeightedMoments rows, int d, double allWeight) {
    double[] covariance = new double[d * d];
    Arrays.setAll(
        covariance, at -> rows.covariance(Math.min(at / d, at % d), Math.max(at / d, at % d)));
    return new Gaussian(
        rows.weight() / allWeight,
        IntStream.range(0, d).mapToDouble(rows::mean).toArray(),
        covariance);
  }

  /** As in MLlib, a direction whose variance is only rounding is left out. */
  Whitening whitening() {
    int d = mean.length;
    double[] axes = covariance.clone();
    double[] variances = new double[d];
    double[] work = new double[66 * d];
    intW info = new intW(0);
    LAPACK.getInstance().dsyev("V", "U", d, axes, d, variances, work, work.length, info);
    if (info.val != 0) {
      throw new IllegalArgumentException(
          "LAPACK found no axes for a cluster's covariance. Scale the features.");
    }
    double rounding = Math.ulp(1.0) * variances[d - 1] * d;
    double logs = d * Math.log(2 * Math.PI);
    for (int axis = 0; axis < d; axis++) {
      boolean counts = variances[axis] > Math.max(0, rounding);
      logs += counts ? Math.log(variances[axis]) : 0;
      double scale = counts ? Math.sqrt(1 / variances[axis]) : 0;
      for (int j = 0; j < d; j++) {
        axes[axis * d + j] *= scale;
      }
    }
    return new Whitening(axes, Math.log(weight) - logs / 2);
  }
}
