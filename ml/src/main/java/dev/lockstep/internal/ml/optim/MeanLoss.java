package dev.lockstep.internal.ml.optim;

import dev.lockstep.internal.ml.ops.LossType;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.PassCoordinator;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A linear model's mean loss over all rows, as a function of the coefficients of standardised
 * features. The rows stay as they are: the coefficients are scaled, and the means go to the
 * offsets.
 */
public final class MeanLoss {
  private final FitContext context;
  private final LossType loss;
  private final int outputs;
  private final double[] mean;
  private final double[] deviations;
  private final double[] inverse;
  private final double labelMean;
  private final double labelScale;

  /**
   * A point has {@code outputs} coefficients for each feature, and then perhaps the intercepts.
   *
   * @param mean zeros, if the features are not centred
   */
  public MeanLoss(
      FitContext context,
      LossType loss,
      int outputs,
      double[] mean,
      double[] deviations,
      double labelMean,
      double labelScale) {
    this.context = context;
    this.loss = loss;
    this.outputs = outputs;
    this.mean = mean;
    this.deviations = deviations;
    this.inverse = Arrays.stream(deviations).map(Descent::inverse).toArray();
    this.labelMean = labelMean;
    this.labelScale = labelScale;
  }

  /**
   * Returns the heap that minimising it takes, with the moments that come first.
   *
   * @param given the bytes of a start that the driver sends with each task
   */
  public static Footprint footprint(
      String what,
      String fix,
      double d,
      double outputs,
      RegressionSettings settings,
      double given) {
    double length = (d + 1) * outputs + 1;
    // The moments, the deviations and their inverses; a message, a scorer and the sums.
    double shared =
        given
            + HeapBudget.arrays(settings.fitIntercept() ? 4 : 5, d)
            + HeapBudget.arrays(3, length);
    double result = HeapBudget.arrays(1, length);
    return new Footprint(
        what,
        fix,
        Math.max(length, RowOps.MOMENTS * d),
        length,
        outputs,
        shared + Descent.bytes(d, length, settings),
        shared + HeapBudget.arrays(1, length),
        result,
        given + 2 * result);
  }

  /**
   * Minimises it on rank 0, while the others sum over their rows.
   *
   * @param length of a point
   */
  public Optional<Descent> minimise(
      int length, Supplier<double[]> start, RegressionSettings settings) {
    PassCoordinator.Pass pass =
        new PassCoordinator.Pass(length, point -> context.local().accumulate(scorer(point)));
    return PassCoordinator.solve(
        context.comm(),
        List.of(pass),
        coordinator ->
            Descent.minimise(
                (point, gradient) -> value(coordinator.sum(pass, point), gradient),
                start.get(),
                deviations,
                outputs,
                settings,
                context.progress()));
  }

  /** Returns the model of a point, for the rows as they are. */
  public Scorer scorer(double[] point) {
    double[] coefficients = new double[mean.length * outputs];
    double[] offsets = new double[outputs];
    for (int c = 0; c < outputs; c++) {
      offsets[c] = point.length > coefficients.length ? point[coefficients.length + c] : labelMean;
    }
    for (int j = 0, i = 0; j < mean.length; j++) {
      for (int c = 0; c < outputs; c++, i++) {
        coefficients[i] = inverse[j] == 0 ? 0 : point[i] * inverse[j] * labelScale;
        offsets[c] -= coefficients[i] * mean[j];
      }
    }
    return new Scorer(loss, coefficients, offsets);
  }

  /** Writes the gradient, and returns the value, of the point that gave these sums. */
  private double value(double[] totals, double[] gradient) {
    int plain = mean.length * outputs;
    double scale = 1 / (context.stats().weight() * labelScale);
    for (int j = 0, i = 0; j < mean.length; j++) {
      for (int c = 0; c < outputs; c++, i++) {
        gradient[i] = (totals[i] - mean[j] * totals[plain + c]) * inverse[j] * scale;
      }
    }
    for (int i = plain; i < gradient.length; i++) {
      gradient[i] = totals[i] * scale;
    }
    return totals[plain + outputs] * scale / labelScale;
  }
}
