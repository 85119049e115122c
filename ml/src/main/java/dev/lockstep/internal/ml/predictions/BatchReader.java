package dev.lockstep.internal.ml.predictions;

import dev.lockstep.internal.ml.features.BadFeaturesException;
import dev.lockstep.internal.ml.features.FeatureReader;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The batches of one partition, whose last fields are a label and maybe a weight. */
final class BatchReader implements Iterator<Batch> {
  private final Iterator<InternalRow> rows;
  private final PredictionColumns columns;
  private final Values values;
  private final Field label;
  private final @Nullable Field weight;
  private final Batch batch;

  /** Makes each model's number from a row's first fields. Each task has its own. */
  interface Values {
    /** Writes them to the batch's next row, which has its label already. */
    void write(InternalRow row, Batch batch);

    /** Writes those that it has put off. The batch has all its rows. */
    default void finish(Batch batch) {}
  }

  BatchReader(
      Iterator<InternalRow> rows,
      List<Field> fields,
      PredictionColumns columns,
      Values values,
      int models) {
    this.rows = rows;
    this.columns = columns;
    this.values = values;
    int end = fields.size();
    this.weight = columns.weight().isEmpty() ? null : fields.get(--end);
    this.label = fields.get(end - 1);
    this.batch = new Batch(models);
  }

  @Override
  public boolean hasNext() {
    return rows.hasNext();
  }

  @Override
  public Batch next() {
    batch.rows = 0;
    do {
      InternalRow row = rows.next();
      batch.labels[batch.rows] = number(row, label, columns.label());
      batch.weights[batch.rows] = weight == null ? 1 : weight(row, weight);
      values.write(row, batch);
    } while (++batch.rows < Batch.MAX_ROWS && rows.hasNext());
    values.finish(batch);
    return batch;
  }

  static double number(InternalRow row, Field field, String column) {
    if (field.isNull(row)) {
      throw BadValueException.ofNull(column);
    }
    return field.number(row);
  }

  static Vector vector(InternalRow row, FeatureReader reader, String column) {
    try {
      if (reader.read(row)) {
        return reader.toVector();
      }
    } catch (BadFeaturesException e) {
      throw new BadValueException(column, e.what(), e.fix());
    }
    throw BadValueException.ofNull(column);
  }

  private double weight(InternalRow row, Field field) {
    double value = number(row, field, columns.weight());
    if (value < 0 || !Double.isFinite(value)) {
      throw new BadValueException(
          columns.weight(), "the weight " + value, "A weight must be finite and not negative.");
    }
    return value;
  }
}
