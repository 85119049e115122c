package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.optim.MeanLoss;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.optim.Scaling;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.Moments;
import java.util.Optional;

/** Linear regression by squared errors, with MLlib's objective for each of its two solvers. */
public record LeastSquares(RegressionSettings settings, boolean normal) implements Regression {
  public static final Loss LOSS =
      new Loss(
          Loss.Shape.POINTWISE,
          """
          double error = row.score(0) - row.label();
          row.setSlope(0, error);
          return error * error / 2;
          """);

  /** The normal equations square the condition number. */
  @Override
  public boolean allowsFloat32() {
    return !normal;
  }

  @Override
  public Footprint footprint(RowStats stats) {
    String what = "Linear regression of %d features".formatted(stats.features());
    return normal
        ? NormalEquations.footprint(what, stats.features(), settings)
        : MeanLoss.footprint(what, "use fewer features", stats.features(), 1, settings, 0);
  }

  @Override
  public boolean fitIntercept() {
    return settings.fitIntercept();
  }

  /** MLlib's two solvers differ in this, which changes the strength of an L2 penalty. */
  @Override
  public double labelDeviation(RowStats stats) {
    return normal
        ? Math.sqrt(stats.labelSpread() / stats.weight())
        : Regression.super.labelDeviation(stats);
  }

  @Override
  public Optional<LinearModel> solve(FitContext context) {
    RowStats stats = context.stats();
    double deviation = labelDeviation(stats);
    double scale = deviation > 0 ? deviation : Math.abs(stats.labelMean());
    RegressionSettings scaled = settings.forLabelScale(scale);
    if (normal) {
      return new NormalEquations(context, Moments.of(context), scaled, scale).solve();
    }
    Scaling scaling =
        Scaling.of(context, 1, false, fitIntercept())
            .withLabel(fitIntercept() ? stats.labelMean() : 0, scale);
    return new MeanLoss(context, LOSS, scaling, scaled)
        .minimise(new double[scaling.length()])
        .map(descent -> LinearModel.of(scaling, descent));
  }
}
