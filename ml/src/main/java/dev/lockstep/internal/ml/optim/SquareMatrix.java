package dev.lockstep.internal.ml.optim;

import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.lapack.LAPACK;
import java.util.Arrays;
import java.util.Optional;
import org.netlib.util.doubleW;
import org.netlib.util.intW;

/** A square matrix on the host, column-major. A symmetric one has only its upper triangle. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record SquareMatrix(int size, double[] values) {
  public SquareMatrix(int size) {
    this(size, new double[size * size]);
  }

  static SquareMatrix diagonal(double[] entries) {
    SquareMatrix matrix = new SquareMatrix(entries.length);
    for (int i = 0; i < entries.length; i++) {
      matrix.set(i, i, entries[i]);
    }
    return matrix;
  }

  public double get(int row, int column) {
    return values[column * size + row];
  }

  public void set(int row, int column, double value) {
    values[column * size + row] = value;
  }

  SquareMatrix copy() {
    return new SquareMatrix(size, values.clone());
  }

  /** Returns the upper triangle of these rows and columns, which ascend. */
  SquareMatrix part(int[] places) {
    SquareMatrix part = new SquareMatrix(places.length);
    for (int j = 0; j < places.length; j++) {
      for (int i = 0; i <= j; i++) {
        part.set(i, j, get(places[i], places[j]));
      }
    }
    return part;
  }

  /** Returns the upper triangular U with U'U as this plus {@code shift} on its diagonal, if any. */
  public Optional<SquareMatrix> cholesky(double shift) {
    SquareMatrix factor = copy();
    for (int i = 0; i < size; i++) {
      factor.set(i, i, get(i, i) + shift);
    }
    intW info = new intW(0);
    LAPACK.getInstance().dpotrf("U", size, factor.values, size, info);
    return info.val == 0 ? Optional.of(factor) : Optional.empty();
  }

  /** Estimates this symmetric matrix's condition number from its Cholesky factor. */
  double condition(SquareMatrix factor) {
    double[] columns = new double[size];
    for (int j = 0; j < size; j++) {
      for (int i = 0; i <= j; i++) {
        columns[j] += Math.abs(get(i, j));
        columns[i] += i < j ? Math.abs(get(i, j)) : 0;
      }
    }
    double norm = Arrays.stream(columns).max().orElseThrow();
    doubleW inverse = new doubleW(0);
    LAPACK
        .getInstance()
        .dpocon(
            "U",
            size,
            factor.values,
            size,
            norm,
            inverse,
            new double[3 * size],
            new int[size],
            new intW(0));
    return 1 / inverse.val;
  }

  /** Returns this upper triangular matrix's inverse. */
  SquareMatrix inverse() {
    SquareMatrix inverse = copy();
    LAPACK.getInstance().dtrtri("U", "N", size, inverse.values, size, new intW(0));
    return inverse;
  }

  /** Returns the diagonal of the inverse of U'U, where U is this upper triangular matrix. */
  public double[] variances() {
    SquareMatrix inverse = inverse();
    double[] variances = new double[size];
    for (int i = 0; i < size; i++) {
      for (int j = i; j < size; j++) {
        variances[i] += inverse.get(i, j) * inverse.get(i, j);
      }
    }
    return variances;
  }

  /** Replaces this with an upper triangular matrix times it. */
  void multiplyFromLeft(SquareMatrix left) {
    BLAS.getInstance().dtrmm("L", "U", "N", "N", size, size, 1, left.values, size, values, size);
  }

  /** Returns the x for which this upper triangular matrix, or its transpose, times x is b. */
  public double[] solve(double[] b, boolean transposed) {
    double[] x = b.clone();
    BLAS.getInstance().dtrsv("U", transposed ? "T" : "N", "N", size, values, size, x, 1);
    return x;
  }
}
