package dev.lockstep.internal.ml.mixture;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Moments;
import dev.lockstep.internal.ml.train.PassCoordinator;
import dev.lockstep.internal.ml.train.RowSample;
import dev.lockstep.internal.ml.train.WeightedMoments;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.ml.linalg.Vector;

/**
 * MLlib's expectation and maximisation. A step is one pass, which shares each row out among the
 * clusters and sums a Gram matrix for each.
 */
record Mixture(int k, int maxIter, double tol, long seed) implements Algorithm<Mixture.Fit> {
  /**
   * The first k outputs get the clusters' shares as their slopes, and each d after them are one
   * cluster's whitened row. The parameters are the clusters' constants. As in MLlib, every density
   * is raised by 2^-52, so a row that is far from all clusters is shared evenly.
   */
  static final Loss SHARES =
      new Loss(
          Loss.Shape.GENERAL,
          """
          int d = row.features();
          int k = row.outputs() / (d + 1);
          for (int c = 0; c < k; c++) {
            double squares = 0;
            for (int j = row.lane(); j < d; j += row.lanes()) {
              double away = row.score(k + c * d + j);
              squares += away * away;
            }
            squares = row.sum(squares);
            if (c % row.lanes() == row.lane()) row.keep(c, squares);
          }
          double total = 0;
          for (int c = row.lane(); c < k; c += row.lanes()) {
            row.keep(c, 2.220446049250313e-16 + exp(row.parameter(c) - row.kept(c) / 2));
            total += row.kept(c);
          }
          total = row.sum(total);
          for (int c = row.lane(); c < k; c += row.lanes()) {
            row.setSlope(c, row.kept(c) / total);
          }
          return log(total);
          """);

  private static final int ROWS_PER_START = 5;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Fit(Gaussian[] gaussians, double logLikelihood, int iterations) implements Serializable {}

  @Override
  public Footprint footprint(RowStats stats) {
    double width = stats.features() + 2.0;
    double squares = k * width * width + RowOps.RESULTS;
    return new Footprint(
        "A mixture of %d Gaussians of %d features".formatted(k, stats.features()),
        "lower k or use fewer features",
        squares,
        squares,
        k * width,
        HeapBudget.arrays(7, squares),
        HeapBudget.arrays(4, squares),
        HeapBudget.arrays(1, squares),
        HeapBudget.arrays(1, squares));
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    int d = context.features();
    int outputs = k * (d + 1);
    double[] shift = Moments.of(context).centring(context.stats());
    // The argument is a scorer's coefficients, offsets and parameters.
    PassCoordinator.Pass pass =
        new PassCoordinator.Pass(
            (d + 1) * outputs + k,
            k * shift.length * shift.length + RowOps.RESULTS,
            (argument, sums) -> {
              Scorer scorer =
                  new Scorer(
                      SHARES,
                      Arrays.copyOf(argument, d * outputs),
                      Arrays.copyOfRange(argument, d * outputs, (d + 1) * outputs),
                      Arrays.copyOfRange(argument, (d + 1) * outputs, argument.length));
              context.local().grams(shift, scorer, k, sums);
            });
    Gaussian[] gaussians = start(context);
    return PassCoordinator.solve(
        context.comm(),
        List.of(pass),
        coordinator -> {
          double likelihood = -Double.MAX_VALUE;
          int iterations = 0;
          for (double before = 0; iterations < maxIter && Math.abs(likelihood - before) > tol; ) {
            double[] sums =
                coordinator.sum(pass, argument(gaussians, context.workers(), coordinator));
            if (!Arrays.stream(sums).allMatch(Double::isFinite)) {
              throw new IllegalArgumentException(
                  "A cluster's density overflows a double, since its features vary too little."
                      + " Scale them, or lower k.");
            }
            Arrays.setAll(
                gaussians,
                c ->
                    Gaussian.of(
                        new WeightedMoments(sums, c * shift.length * shift.length, shift),
                        d,
                        context.stats().weight()));
            before = likelihood;
            likelihood = sums[sums.length - RowOps.RESULTS];
            context.progress().reached(++iterations, maxIter, -likelihood);
          }
          return new Fit(gaussians, likelihood, iterations);
        });
  }

  /** It is collective. Rank 0 draws the rows, since that takes logarithms. */
  private Gaussian[] start(FitContext context) {
    List<Long> numbers =
        context.drawnOnRoot(
            () -> RowSample.drawWithReplacement(context.partitionRows(), ROWS_PER_START * k, seed));
    Map<Long, Vector> rows = context.rows(numbers);
    Map<Long, Double> own = context.ownWeights(numbers);
    double[] weights =
        context.sum(
            numbers.stream().mapToDouble(number -> own.getOrDefault(number, 0.0)).toArray());
    double allWeight = Arrays.stream(weights).sum();
    Gaussian[] gaussians = new Gaussian[k];
    for (int c = 0, from = 0; c < k; c++, from += ROWS_PER_START) {
      gaussians[c] =
          Gaussian.around(
              numbers.subList(from, from + ROWS_PER_START).stream().map(rows::get).toList(),
              Arrays.copyOfRange(weights, from, from + ROWS_PER_START),
              allWeight);
      if (!(gaussians[c].weight() > 0)) {
        throw new IllegalArgumentException(
            "All rows that were drawn to start a cluster have the weight 0. Drop the rows of that"
                + " weight.");
      }
    }
    return gaussians;
  }

  private double[] argument(Gaussian[] gaussians, Workers workers, PassCoordinator coordinator) {
    int d = gaussians[0].mean().length;
    int outputs = k * (d + 1);
    double[] argument = new double[(d + 1) * outputs + k];
    for (int from = 0; from < k; from += workers.cores()) {
      // Large covariances take so long that the other ranks could time out.
      if (from > 0 && d > 256) {
        coordinator.keepWaiting();
      }
      int first = from;
      workers.forEach(
          Math.min(workers.cores(), k - from),
          i -> write(gaussians[first + i], first + i, argument));
    }
    return argument;
  }

  private void write(Gaussian gaussian, int cluster, double[] argument) {
    int d = gaussian.mean().length;
    int outputs = k * (d + 1);
    Gaussian.Whitening whitening = gaussian.whitening();
    for (int axis = 0, output = k + cluster * d; axis < d; axis++, output++) {
      for (int j = 0; j < d; j++) {
        double coefficient = whitening.axes()[axis * d + j];
        argument[j * outputs + output] = coefficient;
        argument[d * outputs + output] -= coefficient * gaussian.mean()[j];
      }
    }
    argument[(d + 1) * outputs + cluster] = whitening.constant();
  }
}
