package dev.lockstep.internal.ml.pca;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.ludovic.netlib.lapack.LAPACK;
import java.io.Serializable;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.function.IntFunction;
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

  /** Returns the most heap that finding them in a covariance matrix takes, in bytes. */
  static double bytes(double d, double k) {
    return HeapBudget.arrays(d <= MAX_SVD_FEATURES ? 10 : 2, d * d)
        + HeapBudget.arrays(1, d * Math.max(k, 72));
  }

  /** Finds them in a matrix's upper triangle, which is packed by columns. */
  public static Components of(double[] packed, int d, int k) {
    double[] covariance = new double[d * d];
    for (int j = 0, at = 0; j < d; at += ++j) {
      System.arraycopy(packed, at, covariance, j * d, j + 1);
    }
    double trace = IntStream.range(0, d).mapToDouble(j -> covariance[j * d + j]).sum();
    return d <= MAX_SVD_FEATURES
        ? bySvd(covariance, d, k, trace)
        : byBisection(covariance, d, k, trace);
  }

  /** An eigenvalue and its vector. */
  record Pair(double value, double[] vector) {}

  /** Copies an eigenpair out of those that LAPACK or ARPACK gives, which ascend. */
  static Pair pair(double[] values, double[] vectors, int d, int index) {
    return new Pair(values[index], Arrays.copyOfRange(vectors, index * d, (index + 1) * d));
  }

  /** Makes each vector's largest entry positive. */
  static Components of(int d, int k, IntFunction<Pair> descending, double trace) {
    Components all = new Components(new double[d * k], new double[k]);
    for (int c = 0; c < k; c++) {
      Pair pair = descending.apply(c);
      DoubleSummaryStatistics range = Arrays.stream(pair.vector).summaryStatistics();
      boolean turns = range.getMax() < -range.getMin();
      for (int j = 0; j < d; j++) {
        all.vectors[c * d + j] = turns ? -pair.vector[j] : pair.vector[j];
      }
      all.shares[c] = Math.max(0, pair.value) / trace;
    }
    return all;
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
    return of(d, k, c -> pair(values, vectors, d, k - 1 - c), trace);
  }

  static void check(String routine, intW info) {
    if (info.val != 0) {
      throw new LockstepException(
          "The principal components did not converge (%s returned %d). Scale the features alike, or change k."
              .formatted(routine, info.val));
    }
  }
}
