package dev.lockstep.internal.ml.logistic;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.LossType;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.optim.MeanLoss;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Moments;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Logistic regression, with MLlib's objective and starting point.
 *
 * @param start an earlier model's coefficients, by feature and then by output, and its intercepts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Logistic(
    RegressionSettings settings, boolean multinomial, int classes, double @Nullable [] start)
    implements Algorithm<Logistic.Fit> {

  /** The coefficients are by output, and then by feature. */
  public record Fit(double[] coefficients, double[] intercepts, double[] history)
      implements Serializable {}

  /** The copies of a task's closure: Spark's broadcast, the bytes in it, and the object. */
  private static final int START_COPIES = 3;

  @Override
  public Footprint footprint(RowStats stats) {
    return MeanLoss.footprint(
        "Logistic regression of %d features and %d classes".formatted(stats.features(), classes),
        multinomial ? "use fewer features or classes" : "use fewer features",
        stats.features(),
        multinomial ? classes : 1,
        settings,
        start == null ? 0 : HeapBudget.arrays(START_COPIES, start.length));
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    int d = context.features();
    int outputs = multinomial ? classes : 1;
    if (context.stats().classes() > classes) {
      throw new IllegalArgumentException(
          "The rows have more classes since they were loaded again. Checkpoint an input that is"
              + " random.");
    }
    Moments moments = Moments.of(context);
    double[] deviations = moments.deviations(context.stats());
    double[] mean = settings.fitIntercept() ? moments.mean() : new double[d];
    MeanLoss loss =
        new MeanLoss(
            context,
            multinomial ? LossType.SOFTMAX : LossType.LOGISTIC,
            outputs,
            mean,
            deviations,
            0,
            1);
    int length = (settings.fitIntercept() ? d + 1 : d) * outputs;
    Supplier<double[]> first =
        () -> {
          double[] point = new double[length];
          if (start != null) {
            standardise(start, mean, deviations, outputs, point);
          } else if (settings.fitIntercept()) {
            System.arraycopy(priors(context.stats()), 0, point, d * outputs, outputs);
          }
          return point;
        };
    return loss.minimise(length, first, settings)
        .map(descent -> result(loss.scorer(descent.solution()), d, descent.history()));
  }

  private Fit result(Scorer model, int d, double[] history) {
    int outputs = model.outputs();
    double[] coefficients = new double[d * outputs];
    for (int j = 0; j < d; j++) {
      double[] byOutput = Arrays.copyOfRange(model.coefficients(), j * outputs, (j + 1) * outputs);
      // Without a penalty the classes' coefficients are fixed only up to a common term.
      byOutput = multinomial && settings.regParam() == 0 ? centred(byOutput) : byOutput;
      for (int c = 0; c < outputs; c++) {
        coefficients[c * d + j] = byOutput[c];
      }
    }
    return new Fit(coefficients, multinomial ? centred(model.offsets()) : model.offsets(), history);
  }

  /** Returns the intercepts that fit the classes' shares. */
  private double[] priors(RowStats stats) {
    double[] weights = stats.classWeights();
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
