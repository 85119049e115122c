package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Logistic regression, with MLlib's objective and starting point.
 *
 * @param start an earlier model's coefficients, by feature and then by output, and its intercepts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Logistic(
    Settings settings, boolean multinomial, int classes, double @Nullable [] start)
    implements Algorithm<Logistic.Fit> {

  /** The coefficients are by output, and then by feature. */
  public record Fit(double[] coefficients, double[] intercepts, double[] history)
      implements Serializable {}

  @Override
  public Fit fit(Table table) {
    int d = table.features();
    int outputs = multinomial ? classes : 1;
    if (table.tally().classWeights().length > classes) {
      throw new IllegalArgumentException(
          "The rows have more classes since they were loaded again. Checkpoint an input that is"
              + " random.");
    }
    Moments moments = Moments.of(table);
    double[] deviations = moments.deviations(table.tally());
    double[] mean = settings.fitIntercept() ? moments.mean() : new double[d];
    MeanLoss loss =
        new MeanLoss(
            table, multinomial ? Rule.SOFTMAX : Rule.LOGISTIC, outputs, mean, deviations, 0, 1);
    double[] point = new double[(settings.fitIntercept() ? d + 1 : d) * outputs];
    if (start != null) {
      standardise(start, mean, deviations, outputs, point);
    } else if (settings.fitIntercept()) {
      System.arraycopy(priors(table.tally()), 0, point, d * outputs, outputs);
    }
    Descent descent =
        Descent.minimise(loss, point, deviations, outputs, settings, table.progress());
    Scorer model = loss.scorer(descent.solution());
    double[] coefficients = new double[d * outputs];
    for (int j = 0; j < d; j++) {
      double[] byOutput = Arrays.copyOfRange(model.coefficients(), j * outputs, (j + 1) * outputs);
      // Without a penalty the classes' coefficients are fixed only up to a common term.
      byOutput = multinomial && settings.regParam() == 0 ? centred(byOutput) : byOutput;
      for (int c = 0; c < outputs; c++) {
        coefficients[c * d + j] = byOutput[c];
      }
    }
    return new Fit(
        coefficients, multinomial ? centred(model.offsets()) : model.offsets(), descent.history());
  }

  /** Returns the intercepts that fit the classes' shares. */
  private double[] priors(Tally tally) {
    double[] weights = tally.classWeights();
    return multinomial
        ? Arrays.copyOf(centred(Arrays.stream(weights).map(Math::log1p).toArray()), classes)
        : new double[] {Math.log(weights[1] / weights[0])};
  }

  private static void standardise(
      double[] model, double[] mean, double[] deviations, int outputs, double[] point) {
    int plain = mean.length * outputs;
    System.arraycopy(model, plain, point, plain, point.length - plain);
    for (int i = 0; i < plain; i++) {
      point[i] = model[i] * deviations[i / outputs];
      if (point.length > plain && deviations[i / outputs] != 0) {
        point[plain + i % outputs] += model[i] * mean[i / outputs];
      }
    }
  }

  private static double[] centred(double[] values) {
    double mean = Arrays.stream(values).average().orElse(0);
    return Arrays.stream(values).map(value -> value - mean).toArray();
  }
}
