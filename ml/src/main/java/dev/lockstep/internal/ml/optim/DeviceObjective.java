package dev.lockstep.internal.ml.optim;

import dev.lockstep.DeviceView;
import dev.lockstep.Matrix;
import dev.lockstep.internal.ml.ops.DeviceScorer;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.train.FitContext;
import java.util.Arrays;

/**
 * The mean loss at a point on the device. It does the arithmetic of {@link Scaling} there, so the
 * loss is all that comes to the host. Not thread safe.
 */
final class DeviceObjective implements Descent.Objective<Matrix> {
  private final FitContext context;
  private final Scaling scaling;
  private final int features;

  // By row of a point. An intercept is like a feature of mean 0 and deviation 1.
  private final Matrix mean;
  private final Matrix inverse;

  private final Matrix coefficients;
  private final Matrix offsets;
  private final DeviceScorer scorer;
  private final Matrix sums;
  private boolean prepared;

  DeviceObjective(FitContext context, Loss loss, Scaling scaling, DeviceReals memory) {
    this.context = context;
    this.scaling = scaling;
    this.features = context.features();
    this.mean = memory.column(Arrays.copyOf(scaling.mean(), scaling.rows()));
    this.inverse = memory.column(scaling.byRow(Scaling::inverse, 1));
    this.coefficients = memory.zeros(features, scaling.outputs());
    this.offsets = memory.zeros(1, scaling.outputs());
    this.sums = memory.zeros(scaling.coefficients() + scaling.outputs() + RowOps.RESULTS, 1);
    DeviceView noParameters = offsets.values().view(0, 0);
    this.scorer = new DeviceScorer(loss, coefficients.values(), offsets.values(), noParameters);
  }

  /**
   * Makes this rank's pass for the next call of {@link #at}, which must have the same point. It is
   * no collective, so a rank may find here that the pass lacks memory.
   */
  void prepare(Matrix point) {
    Matrix x = scaling.byOutput(point);
    coefficients.assign(
        "(x, inverse, scale) -> x * (inverse * scale)",
        x.rows(0, features),
        inverse.rows(0, features),
        scaling.labelScale());
    offsets.assign(
        "(intercept, w, mean) -> intercept - sum(w * mean)",
        scaling.intercepts() ? x.rows(features, 1) : scaling.labelMean(),
        coefficients,
        mean.rows(0, features));
    sums.fill(0);
    context.local().accumulate(scorer, sums.values());
    prepared = true;
  }

  @Override
  public double at(Matrix point, Matrix gradient) {
    if (!prepared) {
      prepare(point);
    }
    prepared = false;
    context.sum(sums.values());
    int plain = scaling.coefficients();
    double scale = 1 / (context.stats().weight() * scaling.labelScale());
    scaling
        .byOutput(gradient)
        .assign(
            "(sums, mean, slopes, inverse, scale) -> (sums - mean * slopes) * inverse * scale",
            scaling.byOutput(sums.rows(0, scaling.length())),
            mean,
            sums.rows(plain, scaling.outputs()).transpose(),
            inverse,
            scale);
    double loss = sums.values().view((long) plain + scaling.outputs(), 1).toDoubleArray()[0];
    return loss * scale / scaling.labelScale();
  }
}
