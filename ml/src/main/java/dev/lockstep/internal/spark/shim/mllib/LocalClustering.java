package dev.lockstep.internal.spark.shim.mllib;

import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.mllib.clustering.LocalKMeans;
import org.apache.spark.mllib.clustering.VectorWithNorm;

/** MLlib's {@code LocalKMeans}, with which k-means|| reduces its candidates to k centres. */
public final class LocalClustering {
  private static final int ITERATIONS = 30;

  private LocalClustering() {}

  /** Returns the centres one after another. */
  public static double[] centres(List<Vector> points, double[] weights, int k) {
    VectorWithNorm[] withNorms =
        points.stream()
            .map(point -> new VectorWithNorm(org.apache.spark.mllib.linalg.Vectors.fromML(point)))
            .toArray(VectorWithNorm[]::new);
    VectorWithNorm[] centres = LocalKMeans.kMeansPlusPlus(0, withNorms, weights, k, ITERATIONS);
    int d = points.get(0).size();
    double[] all = new double[k * d];
    for (int c = 0; c < k; c++) {
      System.arraycopy(centres[c].vector().toArray(), 0, all, c * d, d);
    }
    return all;
  }
}
