package dev.lockstep.internal.ml.glm;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Moments;
import dev.lockstep.internal.ml.train.PassCoordinator;
import dev.lockstep.internal.ml.train.Progress;
import dev.lockstep.internal.ml.train.WeightedMoments;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Iteratively reweighted least squares over rows whose last feature is their offset. A step is one
 * pass, which gives each row a working label and weight and sums their Gram matrix.
 */
record Irls(FamilyAndLink model, boolean fitIntercept, double regParam, int maxIter, double tol)
    implements Algorithm<Irls.Fit> {

  record Fit(WeightedFit solution, int iterations) implements Serializable {}

  @Override
  public Footprint footprint(RowStats stats) {
    double width = stats.features() + 2.0;
    double square = width * width;
    return new Footprint(
        "Generalized linear regression of %d features".formatted(stats.features() - 1),
        "use fewer features",
        square,
        square,
        width,
        HeapBudget.arrays(4, square) + Moments.bytes(width),
        HeapBudget.arrays(1, square) + Moments.bytes(width),
        HeapBudget.arrays(2, width),
        HeapBudget.arrays(2, width));
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    int d = context.features() - 1;
    Moments moments = Moments.of(context);
    boolean[] varies = new boolean[d];
    for (int j = 0; j < d; j++) {
      varies[j] = moments.spread()[j] > 0;
    }
    double[] shift = moments.centring(context.stats());
    // Under any other link, the working labels have another scale than the labels.
    shift[d + 2] = model.hasIdentityLink() ? shift[d + 2] : 0;
    // The argument is the coefficients, the intercept, and whether this is the start.
    PassCoordinator.Pass pass =
        new PassCoordinator.Pass(
            d + 2,
            shift.length * shift.length + RowOps.RESULTS,
            (argument, sums) -> context.local().grams(shift, scorer(argument), 1, sums));
    return PassCoordinator.solve(
        context.comm(),
        List.of(pass),
        coordinator ->
            iterate(
                context.progress(),
                last -> {
                  double[] argument = new double[d + 2];
                  if (last == null) {
                    argument[d + 1] = 1;
                  } else {
                    System.arraycopy(last.coefficients(), 0, argument, 0, d);
                    argument[d] = last.intercept();
                  }
                  double[] sums = checked(coordinator.sum(pass, argument));
                  return WeightedFit.of(
                      new WeightedMoments(sums, 0, shift),
                      varies,
                      fitIntercept,
                      regParam,
                      last == null);
                }));
  }

  private interface Step {
    /** The first step follows no solution. */
    WeightedFit after(@Nullable WeightedFit last);
  }

  private Fit iterate(Progress progress, Step step) {
    WeightedFit solution = step.after(null);
    if (model.isLeastSquares()) {
      return new Fit(solution, 1);
    }
    int iterations = 0;
    for (boolean converged = false; iterations < maxIter && !converged; ) {
      WeightedFit next = step.after(solution);
      converged = next.distanceTo(solution) < tol;
      solution = next;
      progress.reached(++iterations, maxIter, Double.NaN);
    }
    return new Fit(solution, iterations);
  }

  /** The first output is the model's without the offset, and the second is the offset. */
  private Scorer scorer(double[] argument) {
    int d = argument.length - 2;
    double[] coefficients = new double[2 * (d + 1)];
    for (int j = 0; j < d; j++) {
      coefficients[2 * j] = argument[j];
    }
    coefficients[2 * d + 1] = 1;
    return new Scorer(
        FamilyAndLink.WORKING_ROW,
        coefficients,
        new double[] {argument[d], 0},
        model.parameters(argument[d + 1] == 1));
  }

  private double[] checked(double[] sums) {
    if (!(sums[0] > 0) || !Arrays.stream(sums).allMatch(Double::isFinite)) {
      throw new IllegalArgumentException(
          "The link of this %s model is not finite at some row's label or fitted mean. Choose another link, scale the columns, or raise regParam."
              .formatted(model.family()));
    }
    return sums;
  }
}
