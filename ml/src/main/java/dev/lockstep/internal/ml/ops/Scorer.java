package dev.lockstep.internal.ml.ops;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.linalg.Vectors;

/**
 * A linear model and its loss. A row x has the scores x times {@code coefficients} plus {@code
 * offsets}.
 *
 * @param coefficients by feature, then by output
 * @param centres for {@link LossType#NEAREST}, one after another and then their squared lengths
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Scorer(LossType loss, double[] coefficients, double[] offsets, double[] centres) {
  public Scorer(LossType loss, double[] coefficients, double... offsets) {
    this(loss, coefficients, offsets, new double[0]);
  }

  /**
   * Scores by distance. The centres' mean is subtracted first, since a large mean would cancel the
   * digits that tell them apart.
   */
  public static Scorer nearest(List<double[]> centres) {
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
    return new Scorer(LossType.NEAREST, coefficients, offsets, packed);
  }

  /** Scores by angle. */
  public static Scorer nearestByCosine(List<double[]> centres) {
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
    return new Scorer(LossType.NEAREST_COSINE, coefficients, new double[k]);
  }

  public int outputs() {
    return offsets.length;
  }

  /** Returns the length of what {@link RowOps#accumulate} returns. */
  public int totals() {
    return coefficients.length + offsets.length + 1;
  }
}
