package dev.lockstep.internal.cpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Sparse;
import dev.lockstep.internal.util.OffHeap;

/** The loops over the stored rows of a sparse matrix. */
final class SparseRows {
  /** The columns of a product that one pass over a row sums. */
  private static final int BAND = 512;

  private SparseRows() {}

  static void copyRow(Sparse source, Dense target, int row) {
    for (int column = 0; column < target.columns(); column++) {
      Elements.set(target.type(), target.at(row, column), 0);
    }
    for (int entry = start(source, row), end = start(source, row + 1); entry < end; entry++) {
      int column = column(source, entry);
      if (column >= 0 && column < source.columns()) {
        Elements.convert(
            source.type(), value(source, entry), target.type(), target.at(row, column));
      }
    }
  }

  /** Sets c to {@code alpha a b + beta c}. */
  static void multiply(double alpha, Sparse a, Dense b, double beta, Dense c) {
    ElementType type = c.type();
    long step = b.columnBytes();
    double[] sums = new double[Math.min(BAND, c.columns())];
    for (int row = 0; row < a.rows(); row++) {
      for (int first = 0, width; first < c.columns(); first += width) {
        width = Math.min(BAND, c.columns() - first);
        for (int entry = start(a, row), end = start(a, row + 1); entry < end; entry++) {
          int column = column(a, entry);
          if (column >= 0 && column < a.columns()) {
            double value = Elements.get(type, value(a, entry));
            long at = b.at(column, first);
            for (int j = 0; j < width; j++) {
              sums[j] += value * Elements.get(type, at + j * step);
            }
          }
        }
        for (int j = 0; j < width; j++) {
          Elements.update(type, c.at(row, first + j), alpha * sums[j], beta);
          sums[j] = 0;
        }
      }
    }
  }

  /** Sets c to {@code alpha transpose(a) b + beta c}. */
  static void multiplyTransposed(double alpha, Sparse a, Dense b, double beta, Dense c) {
    ElementType type = c.type();
    for (int row = 0; beta != 1 && row < c.rows(); row++) {
      for (int j = 0; j < c.columns(); j++) {
        Elements.update(type, c.at(row, j), 0, beta);
      }
    }
    long fromStep = b.columnBytes();
    long toStep = c.columnBytes();
    for (int row = 0; row < a.rows(); row++) {
      long from = b.at(row, 0);
      for (int entry = start(a, row), end = start(a, row + 1); entry < end; entry++) {
        int column = column(a, entry);
        if (column >= 0 && column < a.columns()) {
          double value = alpha * Elements.get(type, value(a, entry));
          long to = c.at(column, 0);
          for (int j = 0; j < c.columns(); j++) {
            Elements.update(
                type, to + j * toStep, value * Elements.get(type, from + j * fromStep), 1);
          }
        }
      }
    }
  }

  private static int start(Sparse matrix, int row) {
    int start = OffHeap.getInt(matrix.rowStarts() + (long) row * Integer.BYTES);
    return Math.max(0, Math.min(start, matrix.entries()));
  }

  private static int column(Sparse matrix, int entry) {
    return OffHeap.getInt(matrix.columnIndices() + (long) entry * Integer.BYTES);
  }

  /** Returns the address of an entry's value. */
  private static long value(Sparse matrix, int entry) {
    return matrix.values() + (long) entry * matrix.type().bytes();
  }
}
