package dev.lockstep.internal.ml.score;

import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.mllib.clustering.KMeansModel;
import org.apache.spark.mllib.linalg.Vectors;
import org.jspecify.annotations.Nullable;

/**
 * The cluster of a row. The nearest centre {@code c} has the largest {@code x c - c c / 2}, or by
 * cosine the largest {@code x c / |c|}. That rounds differently from Spark's distances, so Spark
 * decides whenever the best two are within rounding of each other. The cluster is therefore always
 * Spark's.
 */
public final class NearestCentre extends MatrixFunction<Integer> {
  private static final long serialVersionUID = 1;

  private final KMeansModel model;
  private final boolean cosine;
  private final double[] lengths;
  private final double[] offsets;
  private final double longest;

  /** Bounds the relative error of two of our scores and two of Spark's distances together. */
  private final double rounding;

  public NearestCentre(KMeansModel model) {
    this.model = model;
    this.cosine = model.distanceMeasure().equals("cosine");
    this.lengths =
        Stream.of(model.clusterCenters()).mapToDouble(centre -> Vectors.norm(centre, 2)).toArray();
    this.offsets =
        Arrays.stream(lengths).map(length -> cosine ? 0 : -length * length / 2).toArray();
    this.longest = Arrays.stream(lengths).max().orElse(0);
    this.rounding = 8 * Math.ulp(1.0) * (model.clusterCenters()[0].size() + 8.0);
  }

  @Override
  public Integer apply(Vector row) {
    return model.predict(Vectors.fromML(row));
  }

  @Override
  public int outputs() {
    return lengths.length;
  }

  @Override
  public int features() {
    return model.clusterCenters()[0].size();
  }

  @Override
  DenseMatrix weights() {
    int features = features();
    double[] values = new double[outputs() * features];
    for (int centre = 0; centre < outputs(); centre++) {
      double[] coordinates = model.clusterCenters()[centre].toArray();
      double divisor = cosine ? lengths[centre] : 1;
      for (int i = 0; i < features; i++) {
        values[centre * features + i] = coordinates[i] / divisor;
      }
    }
    return new DenseMatrix(outputs(), features, values, /* isTransposed= */ true);
  }

  @Override
  public @Nullable Integer fromProducts(double[] products, int from, double rowLength) {
    int nearest = 0;
    double best = Double.NEGATIVE_INFINITY;
    double second = Double.NEGATIVE_INFINITY;
    for (int centre = 0; centre < offsets.length; centre++) {
      double score = products[from + centre] + offsets[centre];
      if (score > best) {
        second = best;
        best = score;
        nearest = centre;
      } else if (score > second) {
        second = score;
      }
    }
    double size = cosine ? rowLength : (rowLength + longest) * (rowLength + longest);
    // Squares that underflow have an absolute error, which no multiple of the size covers.
    return best - second > rounding * size + Math.sqrt(Double.MIN_NORMAL) ? nearest : null;
  }
}
