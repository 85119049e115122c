package dev.lockstep.internal.learn;

import dev.lockstep.LockstepException;
import dev.ludovic.netlib.lapack.LAPACK;
import java.io.Serializable;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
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

  /** An eigenvalue and its vector. */
  record Pair(double value, double[] vector) {}

  /** Turns around the first {@code count} eigenpairs, as LAPACK and ARPACK give them. */
  static List<Pair> descending(double[] values, double[] vectors, int d, int count) {
    return IntStream.iterate(count - 1, c -> c >= 0, c -> c - 1)
        .mapToObj(c -> new Pair(values[c], Arrays.copyOfRange(vectors, c * d, (c + 1) * d)))
        .toList();
  }

  /** Makes each vector's largest entry positive. */
  static Components of(List<Pair> pairs, double trace) {
    return new Components(
        pairs.stream()
            .flatMapToDouble(
                pair -> {
                  DoubleSummaryStatistics range = Arrays.stream(pair.vector).summaryStatistics();
                  return Arrays.stream(pair.vector)
                      .map(x -> range.getMax() < -range.getMin() ? -x : x);
                })
            .toArray(),
        pairs.stream().mapToDouble(pair -> Math.max(0, pair.value) / trace).toArray());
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
    return of(descending(values, vectors, d, k), trace);
  }

  static void check(String routine, intW info) {
    if (info.val != 0) {
      throw new LockstepException(
          "The principal components did not converge (%s returned %d). Scale the features alike, or change k."
              .formatted(routine, info.val));
    }
  }
}
