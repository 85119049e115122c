package dev.lockstep.internal.cpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.util.OffHeap;
import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;

/**
 * A block of a matrix on the heap, since Spark's BLAS takes only arrays. To BLAS, which is
 * column-major, each stored row of the matrix is a column. Not thread safe.
 */
final class HeapBlock {
  /** The most rows and columns. A product then does 256 operations for each element it copies. */
  static final int SIDE = 256;

  private final BLAS blas = BLAS.getInstance();
  private final boolean single;
  private final float[] floats;
  private final double[] doubles;
  private Dense part;

  HeapBlock(ElementType type) {
    this.single = type == ElementType.FLOAT32;
    this.floats = new float[single ? SIDE * SIDE : 0];
    this.doubles = new double[single ? 0 : SIDE * SIDE];
    this.part = new Dense(0, type, 0, 0, 0, false);
  }

  void read(Dense source) {
    part = source;
    Dense stored = source.stored();
    long bytes = stored.columns() * stored.columnBytes();
    if (stored.stride() == stored.columns()) {
      OffHeap.toArray(array(), 0, stored.address(), stored.rows() * bytes);
      return;
    }
    for (int row = 0; row < stored.rows(); row++) {
      OffHeap.toArray(array(), row * bytes, stored.at(row, 0), bytes);
    }
  }

  /** Starts a block of zeros, which {@link #write} will put at the target. */
  void clear(Dense target) {
    part = target;
    int count = target.rows() * target.columns();
    if (single) {
      Arrays.fill(floats, 0, count, 0);
    } else {
      Arrays.fill(doubles, 0, count, 0);
    }
  }

  /** Sets its part of the matrix to {@code alpha * this + beta * part}, or the upper triangle. */
  void write(double alpha, double beta, boolean onlyUpper) {
    Dense stored = part.stored();
    for (int row = 0; row < stored.rows(); row++) {
      int from = onlyUpper && !part.transposed() ? row : 0;
      int to = onlyUpper && part.transposed() ? row + 1 : stored.columns();
      long at = stored.at(row, from);
      for (int i = row * stored.columns() + from; i < row * stored.columns() + to; i++) {
        Elements.update(part.type(), at, alpha * (single ? floats[i] : doubles[i]), beta);
        at += part.type().bytes();
      }
    }
  }

  /** Adds the product {@code a b}. */
  void addProduct(HeapBlock a, HeapBlock b) {
    // A row-major result is the column-major product of the transposes, in the other order.
    HeapBlock left = part.transposed() ? a : b;
    HeapBlock right = part.transposed() ? b : a;
    int m = leading();
    int n = part.stored().rows();
    int k = a.part.columns();
    if (n == 1) {
      addToVector(left, !flips(left), right);
    } else if (m == 1) {
      addToVector(right, flips(right), left);
    } else if (single) {
      blas.sgemm(
          op(flips(left)),
          op(flips(right)),
          m,
          n,
          k,
          1,
          left.floats,
          left.leading(),
          right.floats,
          right.leading(),
          1,
          floats,
          m);
    } else {
      blas.dgemm(
          op(flips(left)),
          op(flips(right)),
          m,
          n,
          k,
          1,
          left.doubles,
          left.leading(),
          right.doubles,
          right.leading(),
          1,
          doubles,
          m);
    }
  }

  /** Replaces this block with the x that solves {@code triangle x = this}. */
  void solve(HeapBlock triangle, boolean upper) {
    String side = part.transposed() ? "L" : "R";
    String half = upper == triangle.part.transposed() ? "U" : "L";
    String op = op(flips(triangle));
    int m = leading();
    int n = part.stored().rows();
    if (single) {
      blas.strsm(side, half, op, "N", m, n, 1, triangle.floats, triangle.leading(), floats, m);
    } else {
      blas.dtrsm(side, half, op, "N", m, n, 1, triangle.doubles, triangle.leading(), doubles, m);
    }
  }

  private void addToVector(HeapBlock matrix, boolean asStored, HeapBlock vector) {
    int m = matrix.leading();
    int n = matrix.part.stored().rows();
    if (single) {
      blas.sgemv(op(!asStored), m, n, 1, matrix.floats, m, vector.floats, 1, 1, floats, 1);
    } else {
      blas.dgemv(op(!asStored), m, n, 1, matrix.doubles, m, vector.doubles, 1, 1, doubles, 1);
    }
  }

  private boolean flips(HeapBlock factor) {
    return factor.part.transposed() != part.transposed();
  }

  private int leading() {
    return part.stored().columns();
  }

  private Object array() {
    return single ? floats : doubles;
  }

  private static String op(boolean transposes) {
    return transposes ? "T" : "N";
  }
}
