package dev.lockstep.internal.ml.features;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.VectorSource;
import java.util.Arrays;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * The reader of a column of categories as the vectors of a {@code OneHotEncoderModel}. It asks the
 * model's own function once for each category, and so follows all of its parameters.
 */
final class OneHotReader implements FeatureReader {
  /** The function is asked anew for each row with a higher category, to bound the heap. */
  private static final int MAX_KNOWN = 1 << 16;

  private static final int NONE = -1;
  private static final int UNKNOWN = -2;

  private final Field field;
  private final VectorSource.OneHot encoder;

  /** By category, the place of its 1, or {@link #NONE} or {@link #UNKNOWN}. */
  private int[] known = {};

  private int length;
  private int place;

  OneHotReader(Field field, VectorSource.OneHot encoder) {
    this.field = field;
    this.encoder = encoder;
  }

  @Override
  public boolean read(InternalRow row) {
    if (field.isNull(row)) {
      return false;
    }
    double category = field.number(row);
    int index = (int) category;
    if (index != category || index < 0 || index >= MAX_KNOWN) {
      place = encode(category);
      return true;
    }
    if (index >= known.length) {
      int before = known.length;
      known = Arrays.copyOf(known, Math.min(MAX_KNOWN, 2 * index + 1));
      Arrays.fill(known, before, known.length, UNKNOWN);
    }
    if (known[index] == UNKNOWN) {
      known[index] = encode(category);
    }
    place = known[index];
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
    return place == NONE ? 0 : 1;
  }

  @Override
  public void copyValues(double[] target, int at) {
    if (place != NONE) {
      target[at] = 1;
    }
  }

  @Override
  public void copyIndices(int[] target, int at) {
    if (place != NONE) {
      target[at] = place;
    }
  }

  private int encode(double category) {
    try {
      SparseVector vector = encoder.function().apply(category, encoder.column()).toSparse();
      length = vector.size();
      return vector.indices().length == 0 ? NONE : vector.indices()[0];
    } catch (Exception refusal) { // Scala throws a checked SparkException.
      throw new BadFeaturesException(
          "the category %s, which its OneHotEncoder does not know".formatted(category),
          "Drop such rows, or set the encoder's handleInvalid to 'keep'.");
    }
  }
}
