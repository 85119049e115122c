package dev.lockstep.internal.ml.features;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.TermCounts;
import dev.lockstep.internal.spark.shim.mllib.input.VectorSource;
import org.apache.spark.sql.catalyst.InternalRow;

/** The reader of a column of terms as the vectors of a {@code HashingTF}. */
final class HashedReader implements FeatureReader {
  private final Field field;
  private final int length;
  private final TermCounts terms;

  HashedReader(Field field, VectorSource.Hashed source) {
    this.field = field;
    this.length = source.length();
    this.terms = new TermCounts(source);
  }

  @Override
  public boolean read(InternalRow row) {
    if (field.isNull(row)) {
      throw new BadFeaturesException(
          "null in place of HashingTF's terms", BadFeaturesException.FILL_IN);
    }
    terms.count(row, field);
    return true;
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public boolean isSparse() {
    return true;
  }

  @Override
  public int entries() {
    return terms.entries();
  }

  @Override
  public void copyValues(double[] target, int at) {
    System.arraycopy(terms.counts(), 0, target, at, entries());
  }

  @Override
  public void copyIndices(int[] target, int at) {
    System.arraycopy(terms.indices(), 0, target, at, entries());
  }
}
