package dev.lockstep.internal.learn;

import java.io.Serializable;

/**
 * A fitted linear model.
 *
 * @param variances of the coefficients and then of any intercept, for residuals of variance 1; or
 *     one 0 where there are none, as MLlib has it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Line(double[] coefficients, double intercept, double[] variances, double[] history)
    implements Serializable {
  static Line withoutVariances(double[] coefficients, double intercept, double... history) {
    return new Line(coefficients, intercept, new double[] {0}, history);
  }
}
