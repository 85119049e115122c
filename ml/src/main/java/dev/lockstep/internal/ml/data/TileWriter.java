package dev.lockstep.internal.ml.data;

import dev.lockstep.BlockSink;
import java.nio.Buffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;

/**
 * The writer of one partition's {@link Tile}s, which keeps the rows' order. The caller reserves a
 * row, fills the arrays at the offset that it gets, and ends the row. Not thread safe.
 */
public final class TileWriter {
  /** What a row takes at most beside its entries. */
  private static final int ROW_BYTES = 20;

  private static final int SPARSE_ENTRY_BYTES = Double.BYTES + Integer.BYTES;

  private final BlockSink sink;
  private final int features;
  private final long tileBytes;
  private final boolean labelled;
  private final boolean weighted;
  private double[] values = new double[0];
  private float[] floats = new float[0];
  private int[] columns = new int[0];
  private int[] starts = new int[2];
  private double[] labels = new double[1];
  private double[] weights = new double[1];
  private int rows;
  private int used;

  /**
   * Set by the first sparse row. From then on all rows are gathered as sparse ones, and each tile
   * is written dense or sparse, whichever is smaller.
   */
  private boolean compressing;

  private TileSizes sizes = TileSizes.NONE;
  private long written;
  private int longestRow;
  private int reserved;
  private boolean reservedDense;

  public TileWriter(
      BlockSink sink, int features, long tileBytes, boolean labelled, boolean weighted) {
    this.sink = sink;
    this.features = features;
    this.tileBytes = tileBytes;
    this.labelled = labelled;
    this.weighted = weighted;
  }

  public int reserveDense() {
    reservedDense = true;
    return reserve(features);
  }

  public int reserveSparse(int entries) {
    if (!compressing) {
      flush();
      compressing = true;
    }
    reservedDense = false;
    return reserve(entries);
  }

  /** Valid until the next reservation. */
  public double[] values() {
    return values;
  }

  /** Valid until the next reservation. */
  public int[] columns() {
    return columns;
  }

  /** A row that is not ended is dropped. */
  public void endRow(double label, double weight) {
    if (compressing && reservedDense) {
      int first = used;
      for (int j = 0; j < features; j++) {
        if (values[first + j] != 0) {
          columns[used] = j;
          values[used++] = values[first + j];
        }
      }
    } else {
      used += reserved;
    }
    if (rows == labels.length) {
      labels = Arrays.copyOf(labels, 2 * rows);
      weights = Arrays.copyOf(weights, 2 * rows);
      starts = Arrays.copyOf(starts, 2 * rows + 1);
    }
    labels[rows] = label;
    weights[rows] = weight;
    longestRow = Math.max(longestRow, used - starts[rows]);
    starts[++rows] = used;
  }

  /** Writes the rows so far. */
  public void flush() {
    if (rows == 0) {
      return;
    }
    long cells = (long) rows * features;
    boolean sparse = compressing && (long) used * SPARSE_ENTRY_BYTES < cells * Double.BYTES;
    long bytes =
        (sparse ? (long) used * SPARSE_ENTRY_BYTES : cells * Double.BYTES)
            + (long) rows * ROW_BYTES;
    long rowBytes =
        sparse ? (long) longestRow * SPARSE_ENTRY_BYTES : (long) features * Double.BYTES;
    Buffer entries =
        compressing && !sparse ? smallest(expanded(), (int) cells) : smallest(values, used);
    long saved = entries instanceof FloatBuffer ? (long) Float.BYTES * entries.remaining() : 0;
    sizes = sizes.and(new TileSizes(bytes - saved, bytes, bytes, rowBytes, sparse));
    sink.add(
        entries,
        DoubleBuffer.wrap(labels, 0, labelled ? rows : 0),
        DoubleBuffer.wrap(weights, 0, weighted ? rows : 0),
        IntBuffer.wrap(columns, 0, sparse ? used : 0),
        IntBuffer.wrap(starts, 0, sparse ? rows + 1 : 0),
        LongBuffer.wrap(new long[] {written}));
    written += rows;
    longestRow = 0;
    rows = 0;
    used = 0;
  }

  /** Returns the number of rows in the tiles that it has written. */
  public long rows() {
    return written;
  }

  /** Returns the sizes of the tiles that it has written. */
  public TileSizes sizes() {
    return sizes;
  }

  private int reserve(int entries) {
    long entryBytes = compressing ? SPARSE_ENTRY_BYTES : Double.BYTES;
    if (((long) used + entries) * entryBytes + (rows + 1L) * ROW_BYTES > tileBytes) {
      flush();
    }
    if (used + entries > values.length) {
      int doubled = (int) Math.min(2L * values.length, tileBytes / Double.BYTES);
      values = Arrays.copyOf(values, Math.max(used + entries, doubled));
    }
    if (compressing && columns.length < values.length) {
      columns = Arrays.copyOf(columns, values.length);
    }
    reserved = entries;
    return used;
  }

  /**
   * Returns the values as floats if that loses nothing. Tiles are cut as for doubles either way, so
   * that the sums keep their order and their bits.
   */
  private Buffer smallest(double[] source, int count) {
    if (floats.length < count) {
      floats = new float[source.length];
    }
    for (int i = 0; i < count; i++) {
      floats[i] = (float) source[i];
      if (floats[i] != source[i]) {
        return DoubleBuffer.wrap(source, 0, count);
      }
    }
    return FloatBuffer.wrap(floats, 0, count);
  }

  private double[] expanded() {
    double[] dense = new double[rows * features];
    for (int row = 0; row < rows; row++) {
      for (int entry = starts[row]; entry < starts[row + 1]; entry++) {
        dense[row * features + columns[entry]] = values[entry];
      }
    }
    return dense;
  }
}
