package dev.lockstep.internal.spark.shim.mllib.input;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A column of doubles that an expression computes. If it reads one column that is stored as ids in
 * a dictionary, as Parquet stores a {@code StringIndexer}'s input, it runs once for each id of a
 * batch. Not thread safe.
 */
final class ComputedColumn implements ColumnarRows.Column {
  /** With more values than this, few of a batch's rows share one. */
  private static final int MAX_IDS = 1 << 12;

  private final UnsafeProjection projection;
  private final OnHeapColumnVector doubles = new OnHeapColumnVector(1, DataTypes.DoubleType);

  /** The source's one column on which a value depends, or -1. */
  private final int input;

  /** By id, the batch's first row that has it, or -1. */
  private final int[] firstRows = new int[MAX_IDS];

  ComputedColumn(Expression value, int partition) {
    int[] inputs = ordinals(value).distinct().toArray();
    // StringIndexer declares its function as not deterministic, only to keep filters above it.
    this.input =
        !value.exists(Nondeterministic.class::isInstance) && inputs.length == 1 ? inputs[0] : -1;
    this.projection = UnsafeProjection.create(value);
    projection.initialize(partition);
  }

  @Override
  public ColumnVector of(ColumnarBatch source, int[] rows, int count) {
    doubles.reset();
    doubles.reserve(source.numRows());
    WritableColumnVector encoded =
        input >= 0
                && source.column(input) instanceof WritableColumnVector column
                && column.hasDictionary()
            ? column
            : null;
    Arrays.fill(firstRows, -1);
    for (int i = 0; i < count; i++) {
      int row = rows[i];
      int id =
          encoded == null || encoded.isNullAt(row)
              ? MAX_IDS
              : encoded.getDictionaryIds().getDictId(row);
      if (id < MAX_IDS && firstRows[id] >= 0) {
        doubles.putDouble(row, doubles.getDouble(firstRows[id]));
      } else if (compute(source, row) && id < MAX_IDS) {
        firstRows[id] = row;
      }
    }
    return doubles;
  }

  /** Returns false if the value is null. */
  private boolean compute(ColumnarBatch source, int row) {
    InternalRow computed = projection.apply(source.getRow(row));
    if (computed.isNullAt(0)) {
      doubles.putNull(row);
      return false;
    }
    doubles.putDouble(row, computed.getDouble(0));
    return true;
  }

  private static IntStream ordinals(Expression value) {
    return value instanceof BoundReference column
        ? IntStream.of(column.ordinal())
        : Trees.children(value).stream().flatMapToInt(ComputedColumn::ordinals);
  }
}
