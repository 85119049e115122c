package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.optim.BoundedLoss;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.optim.Scaling;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import java.util.Arrays;
import java.util.Optional;

/**
 * Robust linear regression, with MLlib's objective and starting point. It fits the errors' scale
 * along with the coefficients (Owen, 2007).
 *
 * @param epsilon the error, in units of that scale, beyond which the loss grows only linearly
 */
public record Huber(RegressionSettings settings, double epsilon) implements Regression {
  /** The parameters are the scale and epsilon. The detail is the derivative by the scale. */
  public static final Loss LOSS =
      new Loss(
          Loss.Shape.POINTWISE,
          """
          double scale = row.parameter(0);
          double epsilon = row.parameter(1);
          double error = row.score(0) - row.label();
          double slope = max(-epsilon, min(epsilon, error / scale));
          double byScale = (1 - slope * slope) / 2;
          row.setSlope(0, slope);
          row.setDetail(byScale);
          return slope * error + byScale * scale;
          """);

  @Override
  public boolean allowsFloat32() {
    return true;
  }

  @Override
  public Footprint footprint(RowStats stats) {
    return BoundedLoss.footprint(
        "Linear regression of %d features with Huber loss".formatted(stats.features()),
        "use fewer features",
        stats.features(),
        1,
        0);
  }

  @Override
  public boolean fitIntercept() {
    return settings.fitIntercept();
  }

  @Override
  public Optional<LinearModel> solve(FitContext context) {
    Scaling scaling = Scaling.of(context, 1, fitIntercept(), fitIntercept());
    return new BoundedLoss(context, LOSS, scaling, settings)
        .minimiseWithParameter(() -> box(scaling), epsilon)
        .map(descent -> LinearModel.of(scaling, descent));
  }

  /** Only the scale has a bound: it is positive. */
  private static BoundedLoss.Box box(Scaling scaling) {
    int length = scaling.length() + 1;
    BoundedLoss.Box box =
        new BoundedLoss.Box(new double[length], new double[length], new double[length]);
    Arrays.fill(box.lower(), -Double.MAX_VALUE);
    box.lower()[length - 1] = Double.MIN_VALUE;
    Arrays.fill(box.upper(), Double.MAX_VALUE);
    Arrays.fill(box.start(), 1);
    scaling.centre(box.start());
    return box;
  }
}
