package dev.lockstep.internal.ml.als;

import dev.lockstep.BlockSink;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.nio.Buffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Checks a partition's rows, and writes them as blocks of users, items and ratings.
 *
 * @param columns the names of those three, and {@code fields} their places
 */
record RatingLoader(List<String> columns, List<Field> fields) implements BlockLoader<InternalRow> {
  static final int USERS = 0;
  static final int ITEMS = 1;
  static final int RATINGS = 2;
  static final int BLOCK_ROWS = 1 << 16;

  @Override
  public void load(Iterator<InternalRow> rows, BlockSink sink) {
    GpuAlsOps.precompile(sink);
    IntBuffer users = IntBuffer.allocate(BLOCK_ROWS);
    IntBuffer items = IntBuffer.allocate(BLOCK_ROWS);
    FloatBuffer ratings = FloatBuffer.allocate(BLOCK_ROWS);
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      users.put(IdTable.checkedId(number(row, USERS), columns.get(USERS)));
      items.put(IdTable.checkedId(number(row, ITEMS), columns.get(ITEMS)));
      double rating = number(row, RATINGS);
      if (!Float.isFinite((float) rating)) {
        throw new IllegalArgumentException(
            "Column '%s' has the rating %s, but ALS needs numbers that fit a float. Drop those rows."
                .formatted(columns.get(RATINGS), rating));
      }
      ratings.put((float) rating);
      if (!users.hasRemaining() || !rows.hasNext()) {
        sink.add(users.flip(), items.flip(), ratings.flip());
        Stream.of(users, items, ratings).forEach(Buffer::clear);
      }
    }
  }

  private double number(InternalRow row, int column) {
    if (fields.get(column).isNull(row)) {
      throw new IllegalArgumentException(
          "Column '%s' has null, but ALS needs a number in every row. Drop those rows."
              .formatted(columns.get(column)));
    }
    return fields.get(column).number(row);
  }
}
