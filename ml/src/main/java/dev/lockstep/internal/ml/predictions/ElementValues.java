package dev.lockstep.internal.ml.predictions;

import dev.lockstep.internal.ml.score.BatchFunction;
import dev.lockstep.internal.ml.score.BatchScorer;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelOutput;
import dev.lockstep.internal.spark.shim.mllib.scoring.TaskScorers;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Scores an array whose elements are a row's first fields, such as ALS's two ids. An object for
 * each row would cost more than its score.
 */
final class ElementValues implements BatchReader.Values {
  private final Field[] elements;
  private final BatchScorer<?> scorer;
  private final double[] rows;

  /** The output must be a number, and pay in batches. */
  ElementValues(List<Field> fields, ModelOutput output) {
    this.elements = fields.subList(0, output.length()).toArray(Field[]::new);
    this.scorer = TaskScorers.of((BatchFunction<?>) output.function());
    this.rows = new double[Batch.MAX_ROWS * elements.length];
  }

  @Override
  public void write(InternalRow row, Batch batch) {
    for (int i = 0; i < elements.length; i++) {
      rows[batch.rows * elements.length + i] =
          elements[i].isNull(row) ? Double.NaN : elements[i].number(row);
    }
  }

  @Override
  public void finish(Batch batch) {
    scorer.score(
        rows, batch.rows, (result, at) -> batch.values[0][at] = ((Number) result).doubleValue());
  }
}
