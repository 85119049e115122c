package dev.lockstep.internal.ml.kmeans;

import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Scorer;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.linalg.Vectors;

/**
 * The scorers that find each row's nearest centre. The loss is the distance to it, and the detail
 * its number. Only that centre has a slope, so a pass sums each centre's rows.
 */
public final class Distances {
  /** The first of the outputs with the lowest score. */
  private static final String NEAREST =
      """
      int k = row.outputs();
      int best = min(row.lane(), k - 1);
      double low = row.score(best);
      for (int c = row.lane() + row.lanes(); c < k; c += row.lanes()) {
        if (row.score(c) < low) {
          low = row.score(c);
          best = c;
        }
      }
      double lowest = row.min(low);
      best = (int) row.min(low > lowest ? k : best);
      row.setDetail(best);
      """;

  /**
   * The parameters are the centres, and then their squared lengths. The distance is found from the
   * differences, since the score has lost the digits of a short one.
   */
  static final Loss EUCLIDEAN =
      new Loss(
          Loss.Shape.ONE_SLOPE,
          NEAREST
              + """
              for (int c = row.lane(); c < k; c += row.lanes()) {
                row.setSlope(c, c == best ? 1.0 : 0.0);
              }
              int centre = best * row.features();
              double apart = 0;
              double covered = 0;
              for (int entry = row.lane(); entry < row.entries(); entry += row.lanes()) {
                double coordinate = row.parameter(centre + row.column(entry));
                double away = row.value(entry) - coordinate;
                apart += away * away;
                covered += coordinate * coordinate;
              }
              apart = row.sum(apart);
              if (row.isSparse()) {
                apart += max(0.0, row.parameter(k * row.features() + best) - row.sum(covered));
              }
              return apart;
              """);

  /** A row enters its centre's sums with the length 1. */
  static final Loss COSINE =
      new Loss(
          Loss.Shape.ONE_SLOPE,
          NEAREST
              + """
              double squares = 0;
              for (int entry = row.lane(); entry < row.entries(); entry += row.lanes()) {
                squares += row.value(entry) * row.value(entry);
              }
              double scale = 1 / sqrt(row.sum(squares));
              for (int c = row.lane(); c < k; c += row.lanes()) {
                row.setSlope(c, c == best ? scale : 0.0);
              }
              return max(0.0, 1 + lowest * scale);
              """);

  private Distances() {}

  /**
   * Scores by squared distance. The centres' mean is subtracted first, since a large mean would
   * cancel the digits that tell them apart.
   */
  public static Scorer euclidean(List<double[]> centres) {
    int k = centres.size();
    int d = centres.get(0).length;
    double[] middle = new double[d];
    for (double[] centre : centres) {
      Arrays.setAll(middle, j -> middle[j] + centre[j] / k);
    }
    double[] coefficients = new double[Math.multiplyExact(d, k)];
    double[] offsets = new double[k];
    double[] packed = new double[Math.multiplyExact(d + 1, k)];
    for (int c = 0; c < k; c++) {
      double[] centre = centres.get(c);
      System.arraycopy(centre, 0, packed, c * d, d);
      for (int j = 0; j < d; j++) {
        double away = centre[j] - middle[j];
        coefficients[j * k + c] = -2 * away;
        offsets[c] += away * (away + 2 * middle[j]);
        packed[k * d + c] += centre[j] * centre[j];
      }
    }
    return new Scorer(EUCLIDEAN, coefficients, offsets, packed);
  }

  /** Scores by angle. */
  public static Scorer cosine(List<double[]> centres) {
    int k = centres.size();
    int d = centres.get(0).length;
    double[] coefficients = new double[Math.multiplyExact(d, k)];
    for (int c = 0; c < k; c++) {
      double[] centre = centres.get(c);
      // Not by BLAS, whose last bits would differ between the ranks' hosts.
      double length = Vectors.norm(Vectors.dense(centre), 2);
      for (int j = 0; j < d && length > 0; j++) {
        coefficients[j * k + c] = -centre[j] / length;
      }
    }
    return new Scorer(COSINE, coefficients, new double[k]);
  }
}
