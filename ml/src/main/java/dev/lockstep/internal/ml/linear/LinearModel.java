package dev.lockstep.internal.ml.linear;

import java.io.Serializable;

/**
 * A fitted linear model.
 *
 * @param variances of the coefficients and then of any intercept, for residuals of variance 1; or
 *     one 0 where there are none, as MLlib has it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record LinearModel(
    double[] coefficients, double intercept, double[] variances, double[] history)
    implements Serializable {
  static LinearModel withoutVariances(double[] coefficients, double intercept, double... history) {
    return new LinearModel(coefficients, intercept, new double[] {0}, history);
  }
}
