package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.ml.score.BatchFunction;
import dev.lockstep.internal.ml.score.BatchScorer;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.StoredVector;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** A partition's rows with a model's output appended. It reads one batch ahead. */
final class ScoredRows implements Iterator<InternalRow> {
  /**
   * Batches start small and double, so that a query with a limit reads little more than it needs.
   */
  private static final int FIRST_ROWS = 32;

  private final Iterator<InternalRow> source;
  private final int input;
  private final DataType inputType;
  private final Field inputField;
  private final ModelOutput output;
  private final BatchScorer<?> scorer;
  private final UnsafeProjection toUnsafe;
  private final SQLMetric rowCount;
  private final SQLMetric gpuRowCount;
  private final JoinedRow joined = new JoinedRow();
  private final GenericInternalRow result = new GenericInternalRow(1);

  private final RowBuffer batch = new RowBuffer();
  private final List<FileBlock> blocks = new ArrayList<>();
  private List<?> results = List.of();
  private DenseVector dense = new DenseVector(new double[0]);

  /** The block that the thread has now. */
  private FileBlock block = FileBlock.current();

  private int next;
  private int wanted = FIRST_ROWS;

  /** The schema is that of the result, and {@code input} the place of the model's input in it. */
  ScoredRows(
      Iterator<InternalRow> source,
      StructType schema,
      int input,
      ModelOutput output,
      SQLMetric rowCount,
      SQLMetric gpuRowCount) {
    this.source = source;
    this.input = input;
    this.inputType = schema.fields()[input].dataType();
    this.inputField = new Field(input, inputType);
    this.output = output;
    this.scorer = TaskScorers.of((BatchFunction<?>) output.function());
    this.toUnsafe = UnsafeProjection.create(schema);
    this.rowCount = rowCount;
    this.gpuRowCount = gpuRowCount;
  }

  @Override
  public boolean hasNext() {
    if (next == batch.size()) {
      readBatch();
      scoreBatch();
    }
    return next < batch.size();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    restore(blocks.get(next));
    result.update(0, output.write(results.get(next)));
    rowCount.add(1L);
    return toUnsafe.apply(joined.apply(batch.get(next++), result));
  }

  private void readBatch() {
    if (blocks.size() > batch.size()) {
      restore(blocks.get(batch.size()));
    }
    batch.clear();
    blocks.clear();
    next = 0;
    int rows = Math.min(wanted, scorer.batchRows());
    wanted = 2 * rows;
    while (batch.size() < rows && !batch.isFull() && source.hasNext()) {
      batch.add(source.next());
      noteBlock();
    }
    // One more, for where the source stands now.
    noteBlock();
  }

  // Spark makes a path anew for each block, so the rows of one block share an object.
  @SuppressWarnings("ReferenceEquality")
  private void noteBlock() {
    if (InputFileBlockHolder.getInputFilePath() != block.path) {
      block = FileBlock.current();
    }
    blocks.add(block);
  }

  @SuppressWarnings("ReferenceEquality")
  private void restore(FileBlock other) {
    if (other != block) {
      other.restore();
      block = other;
    }
  }

  private void scoreBatch() {
    if (batch.size() == 0) {
      scorer.close();
      return;
    }
    long before = scorer.deviceRows();
    results = scorer.score(new Inputs());
    gpuRowCount.add(scorer.deviceRows() - before);
  }

  /** The batch's vectors, each made when it is read, and valid until the next is. */
  private final class Inputs extends AbstractList<Vector> {
    @Override
    public Vector get(int index) {
      InternalRow row = batch.get(index);
      if (!inputField.isNull(row)) {
        StoredVector stored = StoredVector.of(row, inputField);
        if (!stored.isSparse() && stored.length() == output.length()) {
          dense =
              dense.size() == stored.length()
                  ? dense
                  : new DenseVector(new double[stored.length()]);
          if (stored.copyValues(dense.values(), 0) < 0) {
            return dense;
          }
        }
      }
      return output.read(row.get(input, inputType), inputType); // A sparse row, or a bad one.
    }

    @Override
    public int size() {
      return batch.size();
    }
  }

  /**
   * What {@code input_file_name()} and its like return. Spark keeps that in the thread, where
   * reading ahead would change it for the rows that wait.
   */
  private record FileBlock(UTF8String path, long start, long length) {
    static FileBlock current() {
      return new FileBlock(
          InputFileBlockHolder.getInputFilePath(),
          InputFileBlockHolder.getStartOffset(),
          InputFileBlockHolder.getLength());
    }

    void restore() {
      if (start < 0) {
        InputFileBlockHolder.unset();
      } else {
        InputFileBlockHolder.set(path.toString(), start, length);
      }
    }
  }
}
