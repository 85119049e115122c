package dev.lockstep.internal.learn;

import dev.lockstep.LockstepException;
import dev.ludovic.netlib.lapack.LAPACK;
import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.netlib.util.intW;

/**
 * The leading eigenvectors of a covariance matrix, one after another.
 *
 * @param shares each one's part of the whole variance
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Components(double[] vectors, double[] shares) implements Serializable {
  /** Up to here a whole SVD, as in MLlib, is quick, and gives MLlib's signs too. */
  private static final int MAX_SVD_FEATURES = 256;

  /** Finds them in the upper triangle of a column-major matrix, which it overwrites. */
  public static Components of(double[] covariance, int d, int k) {
    double trace = IntStream.range(0, d).mapToDouble(j -> covariance[j * d + j]).sum();
    return d <= MAX_SVD_FEATURES
        ? bySvd(covariance, d, k, trace)
        : byBisection(covariance, d, k, trace);
  }

  /** Takes the last k of ascending eigenpairs, and makes each vector's largest entry positive. */
  static Components descending(
      double[] values, double[] vectors, int found, int d, int k, double trace) {
    Components components = new Components(new double[d * k], new double[k]);
    for (int c = 0; c < k; c++) {
      int from = (found - 1 - c) * d;
      int largest = from;
      for (int i = from; i < from + d; i++) {
        largest = Math.abs(vectors[i]) > Math.abs(vectors[largest]) ? i : largest;
      }
      for (int j = 0; j < d; j++) {
        components.vectors[c * d + j] =
            vectors[largest] < 0 ? -vectors[from + j] : vectors[from + j];
      }
      components.shares[c] = Math.max(0, values[found - 1 - c]) / trace;
    }
    return components;
  }

  private static Components bySvd(double[] covariance, int d, int k, double trace) {
    for (int j = 0; j < d; j++) {
      for (int i = 0; i < j; i++) {
        covariance[i * d + j] = covariance[j * d + i];
      }
    }
    double[] values = new double[d];
    double[] vectors = new double[d * d];
    double[] work = new double[7 * d * d + 7 * d];
    intW info = new intW(0);
    LAPACK
        .getInstance()
        .dgesdd(
            "A",
            d,
            d,
            covariance,
            d,
            values,
            vectors,
            d,
            new double[d * d],
            d,
            work,
            work.length,
            new int[8 * d],
            info);
    check("dgesdd", info);
    return new Components(
        Arrays.copyOf(vectors, d * k),
        Arrays.stream(values, 0, k).map(value -> value / trace).toArray());
  }

  private static Components byBisection(double[] covariance, int d, int k, double trace) {
    double[] values = new double[d];
    // The Java LAPACK checks bounds as if all vectors were asked for.
    double[] vectors = new double[d * d];
    double[] work = new double[72 * d];
    intW info = new intW(0);
    LAPACK
        .getInstance()
        .dsyevx(
            "V",
            "I",
            "U",
            d,
            covariance,
            d,
            0,
            0,
            d - k + 1,
            d,
            2 * Double.MIN_NORMAL,
            new intW(0),
            values,
            vectors,
            d,
            work,
            work.length,
            new int[5 * d],
            new int[d],
            info);
    check("dsyevx", info);
    return descending(values, vectors, k, d, k, trace);
  }

  static void check(String routine, intW info) {
    if (info.val != 0) {
      throw new LockstepException(
          "The principal components did not converge (%s returned %d). Scale the features alike, or change k."
              .formatted(routine, info.val));
    }
  }
}
