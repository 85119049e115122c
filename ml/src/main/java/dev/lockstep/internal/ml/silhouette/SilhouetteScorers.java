package dev.lockstep.internal.ml.silhouette;

import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.ops.Scorer;
import java.util.List;

/**
 * The scorers of the silhouette's three passes. A row's label is the id of its cluster, and may be
 * any number. The parameters are 1 for the cosine distance or else 0, and then the ascending ids.
 */
final class SilhouetteScorers {
  /** The loss is the row's squared length, and the detail its cluster's id. */
  private static final Loss LENGTH =
      new Loss(
          Loss.Shape.GENERAL,
          """
          double squares = 0;
          for (int entry = row.lane(); entry < row.entries(); entry += row.lanes()) {
            squares += row.value(entry) * row.value(entry);
          }
          row.setDetail(row.label());
          return row.sum(squares);
          """);

  /** Finds the row's cluster and its squared length, and the scale that the distance gives it. */
  private static final String OWN_CLUSTER =
      """
      int k = row.outputs();
      int own = 0;
      int last = k - 1;
      while (own < last) {
        int middle = (own + last) / 2;
        if (row.parameter(1 + middle) < row.label()) {
          own = middle + 1;
        } else {
          last = middle;
        }
      }
      double squares = 0;
      for (int entry = row.lane(); entry < row.entries(); entry += row.lanes()) {
        squares += row.value(entry) * row.value(entry);
      }
      squares = row.sum(squares);
      double scale = row.parameter(0) > 0 ? 1 / sqrt(squares) : 1.0;
      """;

  private static final Loss SUMS =
      new Loss(
          Loss.Shape.ONE_SLOPE,
          OWN_CLUSTER
              + """
              for (int c = row.lane(); c < k; c += row.lanes()) {
                row.setSlope(c, c == own ? scale : 0.0);
              }
              return 0.0;
              """);

  /**
   * The loss is the row's mean distance to its own cluster, divided by the least to any other. The
   * detail is the weight of its cluster, and those weights are the last parameters.
   */
  private static final Loss RATIO =
      new Loss(
          Loss.Shape.GENERAL,
          OWN_CLUSTER
              + """
              double common = row.parameter(0) > 0 ? 1.0 : squares;
              double inside = 0;
              double nearest = 1.0e308;
              for (int c = row.lane(); c < k; c += row.lanes()) {
                double distance = max(0.0, common + scale * row.score(c));
                if (c == own) {
                  inside = distance;
                } else {
                  nearest = min(nearest, distance);
                }
              }
              inside = row.sum(inside);
              nearest = row.min(nearest);
              row.setDetail(row.parameter(1 + k + own));
              return inside / nearest;
              """);

  private final Clusters clusters;
  private final int features;
  private final boolean cosine;

  SilhouetteScorers(Clusters clusters, int features, boolean cosine) {
    this.clusters = clusters;
    this.features = features;
    this.cosine = cosine;
  }

  static void forecast(Passes passes) {
    List.of(LENGTH, SUMS, RATIO).forEach(passes::accumulate);
  }

  static Scorer lengths(int features) {
    return new Scorer(LENGTH, new double[features], 0);
  }

  /** Sums each cluster's rows, which have the length 1 under the cosine distance. */
  Scorer sums() {
    int k = clusters.count();
    return new Scorer(SUMS, new double[features * k], new double[k], parameters());
  }

  /**
   * A row's mean distance to a cluster's rows is linear in the row, but for a term that all
   * clusters share: |x|² - 2 x·mean + mean of the squares, or 1 - x·mean / |x|.
   */
  Scorer ratios(double[] sums) {
    int k = clusters.count();
    double[] coefficients = new double[features * k];
    for (int i = 0; i < coefficients.length; i++) {
      coefficients[i] = (cosine ? -1 : -2) * sums[i] / clusters.weights()[i % k];
    }
    double[] offsets = new double[k];
    for (int c = 0; c < k && !cosine; c++) {
      offsets[c] = clusters.squares()[c] / clusters.weights()[c];
    }
    return new Scorer(RATIO, coefficients, offsets, parameters());
  }

  private double[] parameters() {
    int k = clusters.count();
    double[] parameters = new double[1 + 2 * k];
    parameters[0] = cosine ? 1 : 0;
    System.arraycopy(clusters.ids(), 0, parameters, 1, k);
    System.arraycopy(clusters.weights(), 0, parameters, 1 + k, k);
    return parameters;
  }
}
