package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.data.Tile;
import java.util.Arrays;
import org.apache.spark.unsafe.Platform;

/** A few rows of a tile, copied from host memory to the heap for BLAS. Not thread safe. */
final class RowChunk {
  /** Enough to fill a matrix product, and few enough to stay in the cache. */
  static final int MAX_ROWS = 256;

  final int features;
  final double[] labels = new double[MAX_ROWS];
  final double[] weights = new double[MAX_ROWS];

  /** Where each row begins in {@link #values}, and the last ends. */
  final int[] starts = new int[MAX_ROWS + 1];

  private final float[] floats = new float[2048];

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
      copy(tile.starts() + 4L * from, starts, rows + 1);
    }
    int first = sparse ? starts[0] : from * features;
    for (int row = 0; row <= rows; row++) {
      starts[row] = sparse ? starts[row] - first : row * features;
    }
    int entries = starts[rows];
    if (values.length < entries) {
      values = new double[entries];
    }
    if (tile.floats()) {
      widen(tile.values() + 4L * first, entries);
    } else {
      copy(tile.values() + 8L * first, values, entries);
    }
    if (sparse) {
      columns = columns.length < entries ? new int[values.length] : columns;
      copy(tile.columns() + 4L * first, columns, entries);
    }
    readOr(0, labels, tile.labels(), from);
    readOr(1, weights, tile.weights(), from);
  }

  int column(int row, int entry) {
    return sparse ? columns[entry] : entry - starts[row];
  }

  /** It goes through an array, since the JIT vectorises only a loop from one array to another. */
  private void widen(long address, int count) {
    for (int from = 0; from < count; from += floats.length) {
      int some = Math.min(floats.length, count - from);
      Platform.copyMemory(
          null, address + 4L * from, floats, Platform.FLOAT_ARRAY_OFFSET, 4L * some);
      for (int i = 0; i < some; i++) {
        values[from + i] = floats[i];
      }
    }
  }

  private void readOr(double absent, double[] target, long address, int from) {
    if (address == 0) {
      Arrays.fill(target, 0, rows, absent);
    } else {
      copy(address + 8L * from, target, rows);
    }
  }

  private static void copy(long address, double[] target, int count) {
    Platform.copyMemory(null, address, target, Platform.DOUBLE_ARRAY_OFFSET, 8L * count);
  }

  private static void copy(long address, int[] target, int count) {
    Platform.copyMemory(null, address, target, Platform.INT_ARRAY_OFFSET, 4L * count);
  }
}
