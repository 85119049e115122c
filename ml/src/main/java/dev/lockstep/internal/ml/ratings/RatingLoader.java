package dev.lockstep.internal.ml.ratings;

import dev.lockstep.BlockSink;
import dev.lockstep.DeviceView;
import dev.lockstep.Shard;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Checks a partition's rows, and writes them as blocks of words: a user, an item, a rating's bits,
 * and so on.
 *
 * @param columns the names of those three, and {@code fields} their places
 */
public record RatingLoader(List<String> columns, List<Field> fields)
    implements BlockLoader<InternalRow> {
  public static final int USERS = 0;
  public static final int ITEMS = 1;
  static final int RATINGS = 2;
  static final int WORDS = 3;

  private static final int BLOCK_ROWS = 1 << 16;

  static List<DeviceView> blocks(Shard shard) {
    return shard.blocks().stream().<DeviceView>map(block -> block.buffer(0)).toList();
  }

  static int count(DeviceView ratings) {
    return (int) (ratings.count() / WORDS);
  }

  /** Returns the same ratings in views of at most that many. */
  static List<DeviceView> pieces(List<DeviceView> blocks, int most) {
    List<DeviceView> pieces = new ArrayList<>();
    long step = (long) WORDS * most;
    for (DeviceView block : blocks) {
      for (long from = 0; from < block.count(); from += step) {
        pieces.add(block.view(from, Math.min(step, block.count() - from)));
      }
    }
    return pieces;
  }

  @Override
  public void load(Iterator<InternalRow> rows, BlockSink sink) {
    GpuRatingOps.precompile(sink);
    int[] words = new int[WORDS * BLOCK_ROWS];
    int at = 0;
    while (rows.hasNext()) {
      write(rows.next(), words, at);
      at += WORDS;
      if (at == words.length || !rows.hasNext()) {
        sink.add(IntBuffer.wrap(words, 0, at));
        at = 0;
      }
    }
  }

  private void write(InternalRow row, int[] words, int at) {
    words[at + USERS] = IdTable.checkedId(number(row, USERS), columns.get(USERS));
    words[at + ITEMS] = IdTable.checkedId(number(row, ITEMS), columns.get(ITEMS));
    double rating = number(row, RATINGS);
    if (!Float.isFinite((float) rating)) {
      throw new IllegalArgumentException(
          "Column '%s' has the rating %s, but ALS needs numbers that fit a float. Drop those rows."
              .formatted(columns.get(RATINGS), rating));
    }
    words[at + RATINGS] = Float.floatToRawIntBits((float) rating);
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
