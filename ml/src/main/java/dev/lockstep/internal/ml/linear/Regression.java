package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;

/** A linear regression, which finds a model and then measures its errors for the summary. */
public interface Regression extends Algorithm<Regression.Fit> {
  /** For a scan that gives each row's error and label. */
  Loss RESIDUAL =
      new Loss(
          Loss.Shape.POINTWISE,
          """
          row.setDetail(row.label());
          return row.score(0) - row.label();
          """);

  /**
   * The model, with weighted sums over the rows: of absolute errors, of squared errors, and of
   * explained squares.
   */
  record Fit(LinearModel model, RowStats stats, double absolute, double squared, double explained)
      implements Serializable {}

  boolean fitIntercept();

  default double labelDeviation(RowStats stats) {
    return stats.sampleDeviation(stats.labelSpread());
  }

  /** Returns the model on rank 0. */
  Optional<LinearModel> solve(FitContext context);

  @Override
  default Optional<Fit> fit(FitContext context) {
    RowStats stats = context.stats();
    int d = context.features();
    double mean = stats.labelMean();
    Optional<LinearModel> found =
        labelDeviation(stats) == 0 && (fitIntercept() || mean == 0)
            ? Optional.of(LinearModel.withoutVariances(new double[d], mean))
            : solve(context);
    double[] model =
        context.fromRoot(
            () -> {
              double[] packed = Arrays.copyOf(found.orElseThrow().coefficients(), d + 1);
              packed[d] = found.orElseThrow().intercept();
              return packed;
            });
    double[] sums = new double[3];
    context
        .local()
        .scan(
            new Scorer(RESIDUAL, Arrays.copyOf(model, d), model[d]),
            (error, label, weight) -> {
              double explained = error + (label - mean);
              sums[0] += weight * Math.abs(error);
              sums[1] += weight * error * error;
              sums[2] += weight * explained * explained;
            });
    double[] all = context.sum(sums);
    return found.map(fitted -> new Fit(fitted, stats, all[0], all[1], all[2]));
  }
}
