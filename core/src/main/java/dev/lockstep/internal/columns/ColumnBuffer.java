package dev.lockstep.internal.columns;

import dev.lockstep.internal.util.Units;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * One column of the rows that a loader has read for its next block. Its values are numbered from
 * the block's first, as entries. Not thread safe.
 */
public final class ColumnBuffer {
  /** A block is gathered in Java arrays, and holds at least one row. */
  private static final long MAX_ROW_BYTES = 1 << 30;

  private final StoredColumn column;
  private final int entryBytes;
  private ByteBuffer values = ByteBuffer.allocate(0);
  private int[] indices = new int[0];
  private int[] starts = new int[2];
  private int rows;
  private int entries;
  private int longestRow;

  public ColumnBuffer(StoredColumn column) {
    this.column = column;
    this.entryBytes = column.type().bytes();
    checkRow(column);
  }

  /** Throws if a row of the column is too large. */
  public static void checkRow(StoredColumn column) {
    long bytes = (long) column.width() * column.type().bytes();
    if (!column.sparse() && bytes > MAX_ROW_BYTES) {
      throw new IllegalArgumentException(
          "A dense row of the column '%s' takes %s, but the limit is %s. Make it sparse, or shorter."
              .formatted(column.name(), Units.size(bytes), Units.size(MAX_ROW_BYTES)));
    }
  }

  /** Returns the column's form, with the longest row so far. */
  public StoredColumn column() {
    return new StoredColumn(
        column.name(), column.type(), column.width(), column.sparse(), longestRow);
  }

  /** Adds a row to a dense column, for the caller to fill, and returns its first entry. */
  public int addRow() {
    return reserve(column.width());
  }

  /** The same, with a row of zeros. */
  public int addZeroRow() {
    int first = addRow();
    Arrays.fill(values.array(), first * entryBytes, entries * entryBytes, (byte) 0);
    return first;
  }

  /** Adds an entry to the current row of a sparse column, for the caller to set, and returns it. */
  public int addEntry(int index) {
    if (entries == indices.length) {
      indices = Arrays.copyOf(indices, Math.max(1, 2 * entries));
    }
    indices[entries] = index;
    return reserve(1);
  }

  /** Sets an entry. In a column of integers, the value must fit. */
  public void setWhole(int entry, long value) {
    int at = entry * entryBytes;
    switch (column.type()) {
      case INT32 -> values.putInt(at, (int) value);
      case INT64 -> values.putLong(at, value);
      case FLOAT32 -> values.putFloat(at, (float) value);
      default -> values.putDouble(at, (double) value);
    }
  }

  /** Sets an entry of a column of reals. */
  public void setReal(int entry, double value) {
    if (entryBytes == Float.BYTES) {
      values.putFloat(entry * entryBytes, (float) value);
    } else {
      values.putDouble(entry * entryBytes, value);
    }
  }

  /** Returns the entries in native byte order, for a bulk copy. Adding one may replace it. */
  public byte[] array() {
    return values.array();
  }

  void endRow() {
    rows++;
    if (column.sparse()) {
      if (rows == starts.length) {
        starts = Arrays.copyOf(starts, 2 * rows);
      }
      starts[rows] = entries;
      longestRow = Math.max(longestRow, entries - starts[rows - 1]);
    }
  }

  long bytes() {
    return (long) entries * entryBytes
        + (column.sparse() ? ((long) entries + rows) * Integer.BYTES : 0);
  }

  /** Returns the buffers of a block with the rows in this range. */
  List<Buffer> buffers(int from, int to) {
    if (!column.sparse()) {
      return List.of(values(from * column.width(), to * column.width()));
    }
    int first = starts[from];
    return List.of(
        values(first, starts[to]),
        IntBuffer.wrap(Arrays.stream(starts, from, to + 1).map(start -> start - first).toArray()),
        IntBuffer.wrap(indices, first, starts[to] - first));
  }

  void clear() {
    rows = 0;
    entries = 0;
  }

  private Buffer values(int from, int to) {
    ByteBuffer range =
        values.slice(from * entryBytes, (to - from) * entryBytes).order(ByteOrder.nativeOrder());
    return switch (column.type()) {
      case INT32 -> range.asIntBuffer();
      case INT64 -> range.asLongBuffer();
      case FLOAT32 -> range.asFloatBuffer();
      default -> range.asDoubleBuffer();
    };
  }

  private int reserve(int count) {
    int bytes = Math.multiplyExact(entries + count, entryBytes);
    if (bytes > values.capacity()) {
      byte[] larger = Arrays.copyOf(values.array(), Math.max(bytes, 2 * values.capacity()));
      values = ByteBuffer.wrap(larger).order(ByteOrder.nativeOrder());
    }
    entries += count;
    return entries - count;
  }
}
