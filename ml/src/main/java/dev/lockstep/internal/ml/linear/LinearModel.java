package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.optim.Descent;
import dev.lockstep.internal.ml.optim.Scaling;
import java.io.Serializable;

/**
 * A fitted linear model.
 *
 * @param scale of the errors under Huber loss, and otherwise 1
 * @param variances of the coefficients and then of any intercept, for residuals of variance 1; or
 *     one 0 where there are none, as MLlib has it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record LinearModel(
    double[] coefficients, double intercept, double scale, double[] variances, double[] history)
    implements Serializable {
  static LinearModel withoutVariances(double[] coefficients, double intercept) {
    return new LinearModel(coefficients, intercept, 1, new double[] {0}, new double[] {0});
  }

  /** The scale is what follows the model in the solution, if anything does. */
  static LinearModel of(Scaling scaling, Descent descent) {
    double[] point = descent.solution();
    Scorer model = scaling.scorer(LeastSquares.LOSS, point);
    double scale = point.length > scaling.length() ? point[scaling.length()] : 1;
    return new LinearModel(
        model.coefficients(), model.offsets()[0], scale, new double[] {0}, descent.history());
  }
}
