package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.optim.Descent;
import dev.lockstep.internal.ml.optim.DistributedQr;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.optim.Scaling;
import dev.lockstep.internal.ml.optim.SquareMatrix;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Moments;
import dev.lockstep.internal.ml.train.PassCoordinator;
import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** MLlib's {@code normal} solver: exact where it can be, and else a descent on the Gram matrix. */
final class NormalEquations {
  private final FitContext context;
  private final Moments moments;
  private final RegressionSettings settings;
  private final double labelScale;
  private final int features;
  private final double weight;

  /** Without the correction for bias. */
  private final double[] deviations;

  private final double[] shift;

  NormalEquations(
      FitContext context, Moments moments, RegressionSettings settings, double labelScale) {
    this.context = context;
    this.moments = moments;
    this.settings = settings;
    this.labelScale = labelScale;
    this.features = context.features();
    this.weight = context.stats().weight();
    this.deviations =
        Arrays.stream(moments.spread()).map(spread -> Math.sqrt(spread / weight)).toArray();
    this.shift =
        settings.fitIntercept() ? moments.centring(context.stats()) : new double[features + 2];
  }

  static Footprint footprint(String what, double d, RegressionSettings settings) {
    double square = (d + 2) * (d + 2);
    double vectors = Moments.bytes(d) + Descent.bytes(d, 1, settings);
    return new Footprint(
        what + " with the solver 'normal'",
        "set the solver to 'l-bfgs'",
        square,
        square,
        d + 2,
        vectors + HeapBudget.arrays(settings.hasL1() ? 2 : DistributedQr.SQUARES, square),
        vectors + HeapBudget.arrays(settings.hasL1() ? 1 : 2, square),
        HeapBudget.arrays(2, d),
        HeapBudget.arrays(2, d));
  }

  /** Returns the model on rank 0. */
  Optional<LinearModel> solve() {
    PassCoordinator.Pass rows =
        new PassCoordinator.Pass(
            0,
            shift.length * shift.length,
            (none, sums) -> context.local().gram(shift, null, sums));
    DistributedQr.Passes passes = DistributedQr.Passes.over(context, shift);
    return PassCoordinator.solve(
        context.comm(),
        List.of(rows, passes.projection(), passes.gram()),
        coordinator ->
            solve(
                new SquareMatrix(shift.length, coordinator.sum(rows, new double[0])),
                coordinator,
                passes));
  }

  private LinearModel solve(
      SquareMatrix gram, PassCoordinator coordinator, DistributedQr.Passes passes) {
    int[] places =
        IntStream.rangeClosed(0, features)
            .filter(place -> place == 0 ? settings.fitIntercept() : deviations[place - 1] > 0)
            .toArray();
    if (settings.hasL1() || places.length == 0) {
      return descend(gram);
    }
    double[] ridge =
        Arrays.stream(places)
            .mapToDouble(
                place ->
                    place == 0
                        ? 0
                        : moments.spread()[place - 1] * settings.l2(deviations[place - 1]))
            .toArray();
    return new DistributedQr(coordinator, passes, shift, places, ridge)
        .solve(gram)
        .map(solution -> model(solution, places))
        .orElseGet(() -> descend(gram));
  }

  private LinearModel model(DistributedQr.Solution solution, int[] places) {
    int n = places.length;
    double[] coefficients = new double[features];
    double[] variances = new double[features + (settings.fitIntercept() ? 1 : 0)];
    Arrays.fill(variances, Double.POSITIVE_INFINITY);
    double[] byPlace = solution.r().variances();
    // The intercept is this combination of the shifted columns' coefficients.
    double[] origin = new double[n];
    double intercept = shift[features + 1];
    for (int i = 0; i < n; i++) {
      origin[i] = places[i] == 0 ? 1 : -shift[places[i]];
      intercept += origin[i] * solution.coefficients()[i];
      if (places[i] > 0) {
        coefficients[places[i] - 1] = solution.coefficients()[i];
        variances[places[i] - 1] = byPlace[i];
      }
    }
    if (settings.fitIntercept()) {
      variances[features] = Arrays.stream(solution.r().solve(origin, true)).map(x -> x * x).sum();
    }
    // A constant column that no ridge holds has no determined coefficient.
    return n < variances.length && settings.l2(0) == 0
        ? LinearModel.withoutVariances(coefficients, intercept)
        : new LinearModel(coefficients, intercept, 1, variances, new double[] {0});
  }

  private LinearModel descend(SquareMatrix gram) {
    double[] scales =
        Arrays.copyOf(Arrays.stream(deviations).map(Scaling::inverse).toArray(), features + 1);
    scales[features] = 1 / labelScale;
    // The mean products of the standardised features and label.
    SquareMatrix products = new SquareMatrix(features + 1);
    for (int j = 0; j <= features; j++) {
      for (int i = 0; i <= j; i++) {
        double means =
            settings.fitIntercept() ? gram.get(0, i + 1) * gram.get(0, j + 1) / weight : 0;
        products.set(i, j, (gram.get(i + 1, j + 1) - means) / weight * scales[i] * scales[j]);
      }
    }
    boolean centred = settings.fitIntercept();
    Scaling scaling =
        new Scaling(
            1,
            false,
            centred ? moments.mean() : new double[features],
            deviations,
            centred ? context.stats().labelMean() : 0,
            labelScale);
    Descent descent =
        Descent.minimise(
            (point, gradient) -> loss(products, point, gradient),
            scaling,
            settings,
            context.progress());
    return LinearModel.of(scaling, descent);
  }

  private static double loss(SquareMatrix products, double[] point, double[] gradient) {
    int n = products.size();
    double[] error = Arrays.copyOf(point, n);
    error[n - 1] = -1;
    double[] product = new double[n];
    BLAS.getInstance().dsymv("U", n, 1, products.values(), n, error, 1, 0, product, 1);
    System.arraycopy(product, 0, gradient, 0, n - 1);
    return BLAS.getInstance().ddot(n, error, 1, product, 1) / 2;
  }
}
