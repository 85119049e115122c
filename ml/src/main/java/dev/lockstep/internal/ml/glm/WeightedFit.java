package dev.lockstep.internal.ml.glm;

import dev.lockstep.internal.ml.optim.SquareMatrix;
import dev.lockstep.internal.ml.train.WeightedMoments;
import dev.ludovic.netlib.blas.BLAS;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A solution of weighted least squares, as MLlib's {@code WeightedLeastSquares} finds it.
 *
 * @param variances MLlib's {@code diagInvAtWA}, which is one 0 if they are not determined
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record WeightedFit(double[] coefficients, double intercept, double[] variances)
    implements Serializable {
  /** A column depends on the earlier ones if they leave less than this share of its squares. */
  private static final double DEPENDENT = 1e-14;

  /** What is left of the residual once conjugate gradients have only rounding to fit. */
  private static final double RESIDUAL = 1e-11;

  /**
   * Solves for the last of the moments' columns.
   *
   * @param varies by feature. A constant one gets the coefficient 0.
   * @param standardises whether the penalty is on the standardised features and label
   */
  static WeightedFit of(
      WeightedMoments rows,
      boolean[] varies,
      boolean centred,
      double regParam,
      boolean standardises) {
    int d = varies.length;
    int label = rows.shift().length - 2;
    int[] used =
        IntStream.range(0, d).filter(j -> varies[j] && rows.covariance(j, j) > 0).toArray();
    int n = used.length;
    double[] scales =
        Arrays.stream(used).mapToDouble(j -> Math.sqrt(rows.covariance(j, j))).toArray();
    double[] means = new double[n];
    Arrays.setAll(means, i -> rows.mean(used[i]) / scales[i]);
    double labelMean = rows.mean(label);
    double labelVariance = rows.covariance(label, label);
    double labelScale = labelVariance > 0 ? Math.sqrt(labelVariance) : Math.abs(labelMean);
    double raw = centred ? 0 : 1;

    SquareMatrix gram = new SquareMatrix(n);
    double[] moment = new double[n];
    for (int j = 0; j < n; j++) {
      for (int i = 0; i <= j; i++) {
        gram.set(
            i,
            j,
            rows.covariance(used[i], used[j]) / scales[i] / scales[j] + raw * means[i] * means[j]);
      }
      double divisor = standardises ? labelScale : scales[j] * scales[j];
      gram.set(j, j, gram.get(j, j) + (divisor > 0 ? regParam / divisor : 0));
      moment[j] = rows.covariance(used[j], label) / scales[j] + raw * means[j] * labelMean;
    }
    Optional<SquareMatrix> factor =
        n == 0
            ? Optional.empty()
            : gram.cholesky(0)
                .filter(
                    r ->
                        IntStream.range(0, n)
                            .allMatch(j -> r.get(j, j) * r.get(j, j) > DEPENDENT * gram.get(j, j)));
    double[] solution =
        factor
            .map(r -> r.solve(r.solve(moment, true), false))
            .orElseGet(() -> shortest(gram, moment));

    double[] coefficients = new double[d];
    for (int i = 0; i < n; i++) {
      coefficients[used[i]] = solution[i] / scales[i];
    }
    double intercept = centred ? labelMean - dot(means, solution) : 0;
    // Only a penalty on the standardised features determines a constant one.
    boolean determined =
        (factor.isPresent() || n == 0) && (n == d || (standardises && regParam > 0));
    if (!determined || (labelVariance <= 0 && (centred || labelMean == 0))) {
      return new WeightedFit(coefficients, intercept, new double[1]);
    }
    double[] variances = new double[d + (centred ? 1 : 0)];
    Arrays.fill(variances, 0, d, Double.POSITIVE_INFINITY);
    double[] scaled = factor.map(SquareMatrix::variances).orElse(new double[0]);
    for (int i = 0; i < n; i++) {
      variances[used[i]] = scaled[i] / scales[i] / scales[i] / rows.weight();
    }
    if (centred) {
      double[] away = factor.map(r -> r.solve(means, true)).orElse(means);
      variances[d] = (1 + dot(away, away)) / rows.weight();
    }
    return new WeightedFit(coefficients, intercept, variances);
  }

  /** Returns the largest change of a coefficient or of the intercept. */
  double distanceTo(WeightedFit other) {
    return IntStream.range(0, coefficients.length)
        .mapToDouble(j -> Math.abs(coefficients[j] - other.coefficients[j]))
        .reduce(Math.abs(intercept - other.intercept), Math::max);
  }

  /**
   * Of the many solutions for columns that depend on each other, conjugate gradients from 0 find
   * the shortest, which is the one that MLlib's L-BFGS approaches.
   */
  private static double[] shortest(SquareMatrix gram, double[] moment) {
    BLAS blas = BLAS.getInstance();
    int n = moment.length;
    double[] solution = new double[n];
    double[] residual = moment.clone();
    double[] direction = moment.clone();
    double[] product = new double[n];
    double squares = dot(residual, residual);
    double enough = RESIDUAL * RESIDUAL * squares;
    for (int step = 0; step < 4 * n && squares > enough; step++) {
      blas.dsymv("U", n, 1, gram.values(), n, direction, 1, 0, product, 1);
      double curvature = dot(direction, product);
      if (!(curvature > dot(direction, direction) * DEPENDENT)) {
        break;
      }
      blas.daxpy(n, squares / curvature, direction, 1, solution, 1);
      blas.daxpy(n, -squares / curvature, product, 1, residual, 1);
      double before = squares;
      squares = dot(residual, residual);
      blas.dscal(n, squares / before, direction, 1);
      blas.daxpy(n, 1, residual, 1, direction, 1);
    }
    return solution;
  }

  private static double dot(double[] x, double[] y) {
    return BLAS.getInstance().ddot(x.length, x, 1, y, 1);
  }
}
