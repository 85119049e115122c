package dev.lockstep.internal.spark.shim.mllib.scoring;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** Copies of a batch's rows, in memory that the next batch uses again. Not thread safe. */
final class RowBuffer {
  /** The other columns wait with the batch, and can be far larger than the features. */
  private static final int MAX_BYTES = 4 << 20;

  private final List<InternalRow> rows = new ArrayList<>();
  private byte[] memory = {};
  private int used;
  private boolean full;

  void add(InternalRow row) {
    if (!(row instanceof UnsafeRow unsafe)) {
      rows.add(row.copy());
      return;
    }
    int bytes = unsafe.getSizeInBytes();
    if (bytes > MAX_BYTES - used) {
      full = true;
      rows.add(row.copy());
      return;
    }
    if (used + bytes > memory.length) {
      // The earlier rows keep the old array.
      memory = new byte[Math.min(MAX_BYTES, 2 * (used + bytes))];
    }
    UnsafeRow copy = new UnsafeRow(unsafe.numFields());
    unsafe.writeToMemory(memory, (long) Platform.BYTE_ARRAY_OFFSET + used);
    copy.pointTo(memory, (long) Platform.BYTE_ARRAY_OFFSET + used, bytes);
    used += bytes;
    rows.add(copy);
  }

  boolean isFull() {
    return full;
  }

  int size() {
    return rows.size();
  }

  InternalRow get(int index) {
    return rows.get(index);
  }

  void clear() {
    rows.clear();
    used = 0;
    full = false;
  }
}
