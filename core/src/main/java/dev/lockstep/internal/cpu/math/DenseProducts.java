package dev.lockstep.internal.cpu.math;

import static dev.lockstep.internal.cpu.math.HeapBlock.SIDE;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.math.Dense;

/**
 * Products and solves of dense matrices of one type, block by block, so that they need little of
 * the heap whatever their size. Not thread safe.
 */
final class DenseProducts {
  private final HeapBlock left;
  private final HeapBlock right;
  private final HeapBlock result;

  DenseProducts(ElementType type) {
    this.left = new HeapBlock(type);
    this.right = new HeapBlock(type);
    this.result = new HeapBlock(type);
  }

  /** Sets c to {@code alpha a b + beta c}, or only its upper triangle. */
  void multiply(double alpha, Dense a, Dense b, double beta, Dense c, boolean onlyUpper) {
    for (int i = 0; i < blocks(c.rows()); i++) {
      for (int j = onlyUpper ? i : 0; j < blocks(c.columns()); j++) {
        result.clear(block(c, i, j));
        for (int k = 0; k < blocks(a.columns()); k++) {
          left.read(block(a, i, k));
          right.read(block(b, k, j));
          result.addProduct(left, right);
        }
        result.write(alpha, beta, onlyUpper && i == j);
      }
    }
  }

  /** Solves for one band of b's rows at a time, after taking out those that are solved. */
  void solve(Dense triangle, boolean upper, Dense b) {
    int size = triangle.rows();
    for (int step = 0; step < blocks(size); step++) {
      int i = upper ? blocks(size) - 1 - step : step;
      int from = i * SIDE;
      int count = Math.min(SIDE, size - from);
      int solvedFrom = upper ? from + count : 0;
      int solved = upper ? size - solvedFrom : from;
      if (solved > 0) {
        multiply(
            -1,
            triangle.part(from, count, solvedFrom, solved),
            b.part(solvedFrom, solved, 0, b.columns()),
            1,
            b.part(from, count, 0, b.columns()),
            false);
      }
      left.read(block(triangle, i, i));
      for (int j = 0; j < blocks(b.columns()); j++) {
        result.read(block(b, i, j));
        result.solve(left, upper);
        result.write(1, 0, false);
      }
    }
  }

  private static int blocks(int length) {
    return (length - 1) / SIDE + 1;
  }

  private static Dense block(Dense matrix, int i, int j) {
    return matrix.part(
        i * SIDE,
        Math.min(SIDE, matrix.rows() - i * SIDE),
        j * SIDE,
        Math.min(SIDE, matrix.columns() - j * SIDE));
  }
}
