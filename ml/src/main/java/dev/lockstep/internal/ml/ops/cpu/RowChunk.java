package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.data.Tile;
import dev.lockstep.internal.util.OffHeap;
import java.util.Arrays;

/** A few rows of a tile, copied from host memory to the heap for BLAS. Not thread safe. */
final class RowChunk {
  /** Enough to fill a matrix product, and few enough to stay in the cache. */
  static final int MAX_ROWS = 256;

  final int features;
  final double[] labels = new double[MAX_ROWS];
  final double[] weights = new double[MAX_ROWS];

  /** Where each row begins in {@link #values}, and the last ends. */
  final int[] starts = new int[MAX_ROWS + 1];

  double[] values = new double[0];
  int[] columns = new int[0];
  int rows;
  boolean sparse;

  RowChunk(int features) {
    this.features = features;
  }

  void read(Tile tile, int from) {
    rows = Math.min(MAX_ROWS, tile.rows() - from);
    sparse = tile.isSparse();
    if (sparse) {
      OffHeap.toArray(starts, 0, tile.starts() + 4L * from, 4L * (rows + 1));
    }
    int first = sparse ? starts[0] : from * features;
    for (int row = 0; row <= rows; row++) {
      starts[row] = sparse ? starts[row] - first : row * features;
    }
    int entries = starts[rows];
    if (values.length < entries) {
      values = new double[entries];
    }
    OffHeap.toArray(values, 0, tile.values() + 8L * first, 8L * entries);
    if (sparse) {
      columns = columns.length < entries ? new int[values.length] : columns;
      OffHeap.toArray(columns, 0, tile.columns() + 4L * first, 4L * entries);
    }
    readOr(0, labels, tile.labels(), from);
    readOr(1, weights, tile.weights(), from);
  }

  int column(int row, int entry) {
    return sparse ? columns[entry] : entry - starts[row];
  }

  private void readOr(double absent, double[] target, long address, int from) {
    if (address == 0) {
      Arrays.fill(target, 0, rows, absent);
    } else {
      OffHeap.toArray(target, 0, address + 8L * from, 8L * rows);
    }
  }
}
