package dev.lockstep.internal.learn;

import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** MLlib's {@code normal} solver: exact where it can be, and else a descent on the Gram matrix. */
final class NormalEquations {
  private final Table table;
  private final Moments moments;
  private final Settings settings;
  private final double labelScale;
  private final int features;
  private final double weight;

  /** Without the correction for bias. */
  private final double[] deviations;

  private final double[] shift;

  NormalEquations(Table table, Moments moments, Settings settings, double labelScale) {
    this.table = table;
    this.moments = moments;
    this.settings = settings;
    this.labelScale = labelScale;
    this.features = table.features();
    this.weight = table.tally().weight();
    this.deviations =
        Arrays.stream(moments.spread()).map(spread -> Math.sqrt(spread / weight)).toArray();
    this.shift =
        settings.fitIntercept() ? moments.centring(table.tally()) : new double[features + 2];
  }

  static Footprint footprint(String what, double d, Settings settings) {
    double square = (d + 2) * (d + 2);
    double vectors = Moments.bytes(d) + Descent.bytes(d, d, settings);
    return new Footprint(
        what + " with the solver 'normal'",
        "set the solver to 'l-bfgs'",
        square,
        square,
        d + 2,
        vectors + Heap.arrays(settings.hasL1() ? 2 : DistributedQr.SQUARES, square),
        vectors + Heap.arrays(settings.hasL1() ? 1 : 2, square),
        Heap.arrays(2, d),
        Heap.arrays(2, d));
  }

  /** Returns the line on rank 0. */
  Optional<Line> solve() {
    Root.Pass rows = new Root.Pass(0, none -> table.local().gram(shift, null));
    DistributedQr.Passes passes = DistributedQr.Passes.over(table, shift);
    return Root.solve(
        table.comm(),
        List.of(rows, passes.projection(), passes.gram()),
        root -> solve(new Square(shift.length, root.sum(rows, new double[0])), root, passes));
  }

  private Line solve(Square gram, Root root, DistributedQr.Passes passes) {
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
    return new DistributedQr(root, passes, shift, places, ridge)
        .solve(gram)
        .map(solution -> line(solution, places))
        .orElseGet(() -> descend(gram));
  }

  private Line line(DistributedQr.Solution solution, int[] places) {
    int n = places.length;
    double[] coefficients = new double[features];
    double[] variances = new double[features + (settings.fitIntercept() ? 1 : 0)];
    Arrays.fill(variances, Double.POSITIVE_INFINITY);
    Square inverse = solution.r().inverse();
    // The intercept is this combination of the shifted columns' coefficients.
    double[] origin = new double[n];
    double intercept = shift[features + 1];
    for (int i = 0; i < n; i++) {
      origin[i] = places[i] == 0 ? 1 : -shift[places[i]];
      intercept += origin[i] * solution.coefficients()[i];
      if (places[i] > 0) {
        coefficients[places[i] - 1] = solution.coefficients()[i];
        variances[places[i] - 1] = 0;
        for (int j = i; j < n; j++) {
          variances[places[i] - 1] += inverse.get(i, j) * inverse.get(i, j);
        }
      }
    }
    if (settings.fitIntercept()) {
      variances[features] = Arrays.stream(solution.r().solve(origin, true)).map(x -> x * x).sum();
    }
    // A constant column that no ridge holds has no determined coefficient.
    return n < variances.length && settings.l2(0) == 0
        ? Line.withoutVariances(coefficients, intercept, 0)
        : new Line(coefficients, intercept, variances, new double[] {0});
  }

  private Line descend(Square gram) {
    double[] scales =
        Arrays.copyOf(Arrays.stream(deviations).map(Descent::inverse).toArray(), features + 1);
    scales[features] = 1 / labelScale;
    // The mean products of the standardised features and label.
    Square products = new Square(features + 1);
    for (int j = 0; j <= features; j++) {
      for (int i = 0; i <= j; i++) {
        double means =
            settings.fitIntercept() ? gram.get(0, i + 1) * gram.get(0, j + 1) / weight : 0;
        products.set(i, j, (gram.get(i + 1, j + 1) - means) / weight * scales[i] * scales[j]);
      }
    }
    Descent descent =
        Descent.minimise(
            (point, gradient) -> loss(products, point, gradient),
            new double[features],
            deviations,
            1,
            settings,
            table.progress());
    double[] coefficients = new double[features];
    double intercept = settings.fitIntercept() ? table.tally().labelMean() : 0;
    for (int j = 0; j < features; j++) {
      coefficients[j] = descent.solution()[j] * scales[j] * labelScale;
      intercept -= settings.fitIntercept() ? coefficients[j] * moments.mean()[j] : 0;
    }
    return Line.withoutVariances(coefficients, intercept, descent.history());
  }

  private static double loss(Square products, double[] point, double[] gradient) {
    int n = products.size();
    double[] error = Arrays.copyOf(point, n);
    error[n - 1] = -1;
    double[] product = new double[n];
    BLAS.getInstance().dsymv("U", n, 1, products.values(), n, error, 1, 0, product, 1);
    System.arraycopy(product, 0, gradient, 0, n - 1);
    return BLAS.getInstance().ddot(n, error, 1, product, 1) / 2;
  }
}
