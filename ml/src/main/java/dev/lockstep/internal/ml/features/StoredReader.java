package dev.lockstep.internal.ml.features;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.StoredVector;
import org.apache.spark.sql.catalyst.InternalRow;

/** The reader of a column of vectors or arrays. */
final class StoredReader implements FeatureReader {
  private static final String ONE_INDEX_EACH =
      "A sparse vector needs one index for each value, ascending and below its length.";

  private final Field field;
  private final boolean refusesNull;

  @SuppressWarnings("NullAway.Init") // Each use follows a read.
  private StoredVector vector;

  StoredReader(Field field, boolean refusesNull) {
    this.field = field;
    this.refusesNull = refusesNull;
  }

  @Override
  public boolean read(InternalRow row) {
    if (!field.isNull(row)) {
      vector = StoredVector.of(row, field);
      return true;
    }
    if (refusesNull) {
      throw new BadFeaturesException("null in place of an array", BadFeaturesException.FILL_IN);
    }
    return false;
  }

  @Override
  public int length() {
    return vector.length();
  }

  @Override
  public boolean isSparse() {
    return vector.isSparse();
  }

  @Override
  public int entries() {
    return vector.valueCount();
  }

  @Override
  public void copyValues(double[] target, int at) {
    int firstNull = vector.copyValues(target, at);
    if (firstNull >= 0) {
      throw new BadFeaturesException("null at index " + firstNull, BadFeaturesException.FILL_IN);
    }
  }

  /**
   * Spark checks these only when it makes a vector, and a wrong one would write outside a buffer.
   */
  @Override
  public void copyIndices(int[] target, int at) {
    int entries = entries();
    if (vector.indexCount() != entries) {
      throw new BadFeaturesException(
          vector.indexCount() + " indices for " + entries + " values", ONE_INDEX_EACH);
    }
    for (int i = 0, last = -1; i < entries; last = target[at + i++]) {
      target[at + i] = vector.index(i);
      if (target[at + i] <= last || target[at + i] >= vector.length()) {
        throw new BadFeaturesException("the index " + target[at + i], ONE_INDEX_EACH);
      }
    }
  }
}
