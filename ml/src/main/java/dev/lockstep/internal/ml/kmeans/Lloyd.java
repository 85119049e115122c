package dev.lockstep.internal.ml.kmeans;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.ml.linalg.Vectors;

/** K-means, with MLlib's steps and its test of convergence. */
public record Lloyd(Seeding seeding, int maxIter, double tol) implements Algorithm<Lloyd.Fit> {

  /** As in MLlib, the cost is that of the centres before the last move. */
  public record Fit(ArrayList<double[]> centres, double cost, int iterations)
      implements Serializable {}

  /** The cost of some centres, and whether any then moved further than the tolerance. */
  private record Step(double cost, boolean moved) {}

  @Override
  public boolean allowsFloat32() {
    return true;
  }

  @Override
  public Footprint footprint(RowStats stats) {
    double d = stats.features();
    double k = seeding.mostCentres(stats);
    double sums = (d + 1) * k + RowOps.RESULTS;
    // The centres, two copies in a scorer, and the sums.
    double rank =
        Math.max(seeding.bytes(stats), HeapBudget.arrays(k + 2, d) + HeapBudget.arrays(3, sums));
    return new Footprint(
        "K-means of %d features with k = %d".formatted(stats.features(), seeding.k()),
        "use fewer features or a smaller k",
        sums,
        sums,
        Math.max(k, seeding.centresPerPass(stats)),
        rank,
        rank,
        k * (d + 2) * Double.BYTES,
        HeapBudget.arrays(k, d));
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    ArrayList<double[]> centres = new ArrayList<>(seeding.centres(context));
    if (seeding.cosine()) {
      centres.forEach(Lloyd::normalise);
    }
    Step step = new Step(0, true);
    int iteration = 0;
    while (step.moved && iteration < maxIter) {
      step = move(context, centres);
      context.progress().reached(++iteration, maxIter, step.cost);
    }
    return Optional.of(new Fit(centres, step.cost, iteration));
  }

  /** Every rank moves its own centres. Java's plain arithmetic gives all of them the same bits. */
  private Step move(FitContext context, List<double[]> centres) {
    int k = centres.size();
    int d = context.features();
    double[] totals = context.accumulate(seeding.scorer(centres));
    boolean moved = false;
    for (int c = 0; c < k; c++) {
      double weight = totals[d * k + c];
      if (weight > 0) {
        double[] centre = new double[d];
        for (int j = 0; j < d; j++) {
          centre[j] = totals[j * k + c] / weight;
        }
        if (seeding.cosine()) {
          normalise(centre);
        }
        moved |= distance(centres.set(c, centre), centre) > tol;
      }
    }
    return new Step(totals[d * k + k], moved);
  }

  private double distance(double[] from, double[] to) {
    double squares = Vectors.sqdist(Vectors.dense(from), Vectors.dense(to));
    // Between unit vectors, one less the cosine is half the squared distance.
    return seeding.cosine() ? squares / 2 : Math.sqrt(squares);
  }

  private static void normalise(double[] centre) {
    double length = Vectors.norm(Vectors.dense(centre), 2);
    Arrays.setAll(centre, j -> length > 0 ? centre[j] / length : 0);
  }
}
