package dev.lockstep.internal.learn;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import org.apache.spark.ml.linalg.Vectors;

/** K-means, with MLlib's steps and its test of convergence. */
public record Lloyd(Seeding seeding, int maxIter, double tol) implements Algorithm<Lloyd.Fit> {

  /** As in MLlib, the cost is that of the centres before the last move. */
  public record Fit(ArrayList<double[]> centres, double cost, int iterations)
      implements Serializable {}

  @Override
  public Fit fit(Table table) {
    Heap.require(
        5 * Math.min(seeding.k(), table.tally().rows()) * table.features(),
        "K-means with k = " + seeding.k());
    ArrayList<double[]> centres = new ArrayList<>(seeding.centres(table));
    if (seeding.cosine()) {
      centres.forEach(Lloyd::normalise);
    }
    int k = centres.size();
    int d = table.features();
    double cost = 0;
    int iteration = 0;
    for (boolean moved = true; moved && iteration < maxIter; iteration++) {
      double[] totals = table.accumulate(seeding.scorer(centres));
      cost = totals[d * k + k];
      table.progress().reached(iteration + 1, maxIter, cost);
      moved = false;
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
    }
    return new Fit(centres, cost, iteration);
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
