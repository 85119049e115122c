package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.LossType;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.optim.MeanLoss;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.Moments;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;

/** Linear regression, with MLlib's objective for each of its two solvers. */
public record LeastSquares(RegressionSettings settings, boolean normal)
    implements Algorithm<LeastSquares.Fit> {

  /**
   * The model, with weighted sums over the rows: of absolute errors, of squared errors, and of
   * explained squares.
   */
  public record Fit(
      LinearModel model, RowStats stats, double absolute, double squared, double explained)
      implements Serializable {}

  @Override
  public Footprint footprint(RowStats stats) {
    String what = "Linear regression of %d features".formatted(stats.features());
    return normal
        ? NormalEquations.footprint(what, stats.features(), settings)
        : MeanLoss.footprint(what, "use fewer features", stats.features(), 1, settings, 0);
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    Optional<LinearModel> found = solve(context);
    int d = context.features();
    double[] model =
        context.fromRoot(
            () -> {
              double[] packed = Arrays.copyOf(found.orElseThrow().coefficients(), d + 1);
              packed[d] = found.orElseThrow().intercept();
              return packed;
            });
    double mean = context.stats().labelMean();
    double[] sums = new double[3];
    context
        .local()
        .scan(
            new Scorer(LossType.SQUARED, Arrays.copyOf(model, d), model[d]),
            (error, label, weight) -> {
              double explained = error + (label - mean);
              sums[0] += weight * Math.abs(error);
              sums[1] += weight * error * error;
              sums[2] += weight * explained * explained;
            });
    double[] all = context.sum(sums);
    return found.map(fitted -> new Fit(fitted, context.stats(), all[0], all[1], all[2]));
  }

  /** Returns the model on rank 0. */
  private Optional<LinearModel> solve(FitContext context) {
    RowStats stats = context.stats();
    // MLlib's two solvers differ in this, which changes the strength of an L2 penalty.
    double deviation =
        normal
            ? Math.sqrt(stats.labelSpread() / stats.weight())
            : stats.sampleDeviation(stats.labelSpread());
    if (deviation == 0 && (settings.fitIntercept() || stats.labelMean() == 0)) {
      return Optional.of(
          LinearModel.withoutVariances(new double[context.features()], stats.labelMean(), 0));
    }
    double scale = deviation > 0 ? deviation : Math.abs(stats.labelMean());
    Moments moments = Moments.of(context);
    return normal
        ? new NormalEquations(context, moments, settings.forLabelScale(scale), scale).solve()
        : descend(context, moments, scale);
  }

  private Optional<LinearModel> descend(FitContext context, Moments moments, double scale) {
    int d = context.features();
    boolean centred = settings.fitIntercept();
    double[] deviations = moments.deviations(context.stats());
    MeanLoss loss =
        new MeanLoss(
            context,
            LossType.SQUARED,
            1,
            centred ? moments.mean() : new double[d],
            deviations,
            centred ? context.stats().labelMean() : 0,
            scale);
    return loss.minimise(d, () -> new double[d], settings.forLabelScale(scale))
        .map(
            descent -> {
              Scorer model = loss.scorer(descent.solution());
              return LinearModel.withoutVariances(
                  model.coefficients(), model.offsets()[0], descent.history());
            });
  }
}
