package dev.lockstep.internal.ml.svc;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.optim.MeanLoss;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.optim.Scaling;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import java.io.Serializable;
import java.util.Optional;

/** A linear support vector classifier, with MLlib's objective and solver. */
public record Hinge(RegressionSettings settings) implements Algorithm<Hinge.Fit> {
  public static final Loss LOSS =
      new Loss(
          Loss.Shape.POINTWISE,
          """
          double side = 2 * row.label() - 1;
          double shortfall = 1 - side * row.score(0);
          row.setSlope(0, shortfall > 0 ? -side : 0.0);
          return max(shortfall, 0.0);
          """);

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Fit(double[] coefficients, double intercept, double[] history)
      implements Serializable {}

  @Override
  public boolean allowsFloat32() {
    return true;
  }

  @Override
  public Footprint footprint(RowStats stats) {
    String what = "A linear SVC of %d features".formatted(stats.features());
    return MeanLoss.footprint(what, "use fewer features", stats.features(), 1, settings, 0);
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    context.checkClasses(2);
    Scaling scaling = Scaling.of(context, 1, settings.fitIntercept(), settings.fitIntercept());
    return new MeanLoss(context, LOSS, scaling, settings)
        .minimiseByOwlqn(new double[scaling.length()])
        .map(
            descent -> {
              Scorer model = scaling.scorer(LOSS, descent.solution());
              return new Fit(model.coefficients(), model.offsets()[0], descent.history());
            });
  }
}
