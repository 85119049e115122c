package dev.lockstep.internal.spark.shim.mllib;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.mllib.clustering.EuclideanDistanceMeasure$;
import org.apache.spark.mllib.clustering.LocalKMeans;
import org.apache.spark.mllib.clustering.VectorWithNorm;
import org.apache.spark.mllib.linalg.BLAS;
import org.apache.spark.mllib.linalg.DenseVector;
import org.apache.spark.mllib.linalg.Vectors;

/**
 * What MLlib's {@code LocalKMeans} gives, with which k-means|| reduces its candidates to k centres.
 * MLlib picks the first centres. The iterations are here, since they need to measure a point only
 * against centres that have moved, and after the first few iterations hardly any do.
 */
public final class LocalClustering {
  private static final int ITERATIONS = 30;
  private static final int SEED = 0;

  private final VectorWithNorm[] points;
  private final double[] weights;
  private final VectorWithNorm[] centres;
  private final boolean[] moved;
  private final int[] nearest;
  private final double[] distances;
  private final Random random = new Random(SEED);

  private LocalClustering(VectorWithNorm[] points, double[] weights, int k) {
    this.points = points;
    this.weights = weights;
    this.centres = LocalKMeans.kMeansPlusPlus(SEED, points, weights, k, 0);
    this.moved = new boolean[k];
    this.nearest = new int[points.length];
    this.distances = new double[points.length];
    Arrays.fill(moved, true);
    Arrays.fill(nearest, -1);
    for (int c = 0; c < k; c++) {
      random.nextDouble(); // MLlib drew this for a first centre.
    }
  }

  /** Returns the centres one after another. */
  public static double[] centres(List<Vector> points, double[] weights, int k) {
    LocalClustering clustering =
        new LocalClustering(
            points.stream()
                .map(point -> new VectorWithNorm(Vectors.fromML(point)))
                .toArray(VectorWithNorm[]::new),
            weights,
            k);
    boolean changed = true;
    for (int iteration = 0; changed && iteration < ITERATIONS; iteration++) {
      changed = clustering.assign();
      clustering.move();
    }
    int d = points.get(0).size();
    double[] all = new double[k * d];
    for (int c = 0; c < k; c++) {
      System.arraycopy(clustering.centres[c].vector().toArray(), 0, all, c * d, d);
    }
    return all;
  }

  /**
   * Finds the first of each point's nearest centres, and returns whether any point has a new one.
   */
  private boolean assign() {
    boolean changed = false;
    for (int p = 0; p < points.length; p++) {
      int before = nearest[p];
      boolean anew = before < 0 || moved[before];
      if (anew) {
        nearest[p] = 0;
        distances[p] = Double.POSITIVE_INFINITY;
      }
      for (int c = 0; c < centres.length; c++) {
        if (anew || moved[c]) {
          measure(p, c);
        }
      }
      changed |= nearest[p] != before;
    }
    return changed;
  }

  private void measure(int p, int c) {
    double distance = EuclideanDistanceMeasure$.MODULE$.fastSquaredDistance(centres[c], points[p]);
    if (distance < distances[p] || (distance == distances[p] && c < nearest[p])) {
      distances[p] = distance;
      nearest[p] = c;
    }
  }

  /** A centre without weight starts again from a random point. */
  private void move() {
    double[] totals = new double[centres.length];
    DenseVector[] sums = new DenseVector[centres.length];
    Arrays.setAll(sums, c -> new DenseVector(new double[points[0].vector().size()]));
    for (int p = 0; p < points.length; p++) {
      BLAS.axpy(weights[p], points[p].vector(), sums[nearest[p]]);
      totals[nearest[p]] += weights[p];
    }
    for (int c = 0; c < centres.length; c++) {
      VectorWithNorm before = centres[c];
      if (totals[c] == 0) {
        centres[c] = points[random.nextInt(points.length)].toDense();
      } else {
        BLAS.scal(1 / totals[c], sums[c]);
        centres[c] = new VectorWithNorm(sums[c]);
      }
      moved[c] = !Arrays.equals(before.vector().toArray(), centres[c].vector().toArray());
    }
  }
}
