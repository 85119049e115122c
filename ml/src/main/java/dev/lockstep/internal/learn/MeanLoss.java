package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import java.util.Arrays;

/**
 * A linear model's mean loss over a table, as a function of the coefficients of standardised
 * features. The rows stay as they are: the coefficients are scaled, and the means go to the
 * offsets.
 */
final class MeanLoss implements Descent.Objective {
  private final Table table;
  private final Rule rule;
  private final int outputs;
  private final double[] mean;
  private final double[] inverse;
  private final double labelMean;
  private final double labelScale;

  /**
   * A point has {@code outputs} coefficients for each feature, and then perhaps the intercepts.
   *
   * @param mean zeros, if the features are not centred
   */
  MeanLoss(
      Table table,
      Rule rule,
      int outputs,
      double[] mean,
      double[] deviations,
      double labelMean,
      double labelScale) {
    this.table = table;
    this.rule = rule;
    this.outputs = outputs;
    this.mean = mean;
    this.inverse = Arrays.stream(deviations).map(Descent::inverse).toArray();
    this.labelMean = labelMean;
    this.labelScale = labelScale;
  }

  /** Returns the model of a point, for the rows as they are. */
  Scorer scorer(double[] point) {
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
    return new Scorer(rule, coefficients, offsets);
  }

  @Override
  public double at(double[] point, double[] gradient) {
    double[] totals = table.accumulate(scorer(point));
    int plain = mean.length * outputs;
    double scale = 1 / (table.tally().weight() * labelScale);
    for (int j = 0, i = 0; j < mean.length; j++) {
      for (int c = 0; c < outputs; c++, i++) {
        gradient[i] = (totals[i] - mean[j] * totals[plain + c]) * inverse[j] * scale;
      }
    }
    for (int i = plain; i < point.length; i++) {
      gradient[i] = totals[i] * scale;
    }
    return totals[plain + outputs] * scale / labelScale;
  }
}
