package dev.lockstep.internal.spark.shim.mllib.input;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * One partition of a {@link ColumnarPlan}. It works on a batch one column at a time, which stays in
 * the core's cache, where Spark's generated code would visit all columns for each row. Not thread
 * safe.
 */
final class ColumnarRows implements Iterator<InternalRow> {
  private final Iterator<ColumnarBatch> batches;
  private final List<Runnable> steps = new ArrayList<>();
  private ColumnarBatch batch = new ColumnarBatch(new ColumnVector[0]);

  /** The numbers of the batch's rows that meet the conditions. */
  private int[] kept = {};

  private int count;
  private int next;

  /** Gives one of a projection's columns for a batch. */
  interface Column {
    /** Only the first {@code count} of these rows are read from the result. */
    ColumnVector of(ColumnarBatch source, int[] rows, int count);
  }

  ColumnarRows(
      Iterator<ColumnarBatch> batches,
      int partition,
      List<ColumnarPlan.Step> plan,
      List<DataType> types) {
    this.batches = batches;
    for (ColumnarPlan.Step step : plan) {
      if (step instanceof ColumnarPlan.Filter filter) {
        BasePredicate condition = Predicate.create(filter.condition());
        condition.initialize(partition);
        steps.add(() -> filter(condition));
      } else {
        List<Column> columns =
            ((ColumnarPlan.Project) step)
                .columns().stream().map(value -> column(value, partition)).toList();
        steps.add(() -> project(columns));
      }
    }
    List<Column> results =
        IntStream.range(0, types.size())
            .mapToObj(i -> Field.isPrimitive(types.get(i)) ? asDoubles(i, types.get(i)) : asItIs(i))
            .toList();
    steps.add(() -> project(results));
  }

  @Override
  public boolean hasNext() {
    while (next == count && batches.hasNext()) {
      read(batches.next());
    }
    return next < count;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return batch.getRow(kept[next++]);
  }

  private void read(ColumnarBatch source) {
    next = 0;
    count = source.numRows();
    kept = kept.length < count ? new int[count] : kept;
    Arrays.setAll(kept, row -> row);
    batch = source;
    steps.forEach(Runnable::run);
  }

  private void filter(BasePredicate condition) {
    int before = count;
    count = 0;
    for (int i = 0; i < before; i++) {
      kept[count] = kept[i];
      count += condition.eval(batch.getRow(kept[i])) ? 1 : 0;
    }
  }

  private void project(List<Column> columns) {
    batch =
        new ColumnarBatch(
            columns.stream()
                .map(column -> column.of(batch, kept, count))
                .toArray(ColumnVector[]::new),
            batch.numRows());
  }

  private static Column column(Expression value, int partition) {
    if (value instanceof BoundReference stored) {
      return asItIs(stored.ordinal());
    }
    return value instanceof Cast cast
            && cast.child() instanceof BoundReference stored
            && Field.isPrimitive(stored.dataType())
        ? asDoubles(stored.ordinal(), stored.dataType())
        : new ComputedColumn(value, partition);
  }

  private static Column asItIs(int ordinal) {
    return (source, rows, count) -> source.column(ordinal);
  }

  private static Column asDoubles(int ordinal, DataType type) {
    Field field = new Field(ordinal, type);
    OnHeapColumnVector doubles = new OnHeapColumnVector(1, DataTypes.DoubleType);
    return (source, rows, count) -> {
      if (source.column(ordinal) instanceof OnHeapColumnVector plain
          && type.equals(DataTypes.DoubleType)
          && !plain.hasDictionary()) {
        return plain;
      }
      doubles.reset();
      doubles.reserve(source.numRows());
      field.copyNumbers(source, rows, count, doubles);
      return doubles;
    };
  }
}
