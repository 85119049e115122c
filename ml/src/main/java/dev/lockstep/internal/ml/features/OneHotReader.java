package dev.lockstep.internal.ml.features;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.VectorSource;
import java.util.Arrays;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * The reader of a column of categories as the vectors of a {@code OneHotEncoderModel}. It asks the
 * model's own function once for each category, and so follows all of its parameters.
 */
final class OneHotReader implements FeatureReader {
  /** The function is asked anew for each row with a higher category, to bound the heap. */
  private static final int MAX_KNOWN = 1 << 16;

  private final Field field;
  private final VectorSource.OneHot encoder;
  private @Nullable SparseVector[] known = new SparseVector[0];

  @SuppressWarnings("NullAway.Init") // Each use follows a read.
  private SparseVector vector;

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
      vector = encode(category);
      return true;
    }
    if (index >= known.length) {
      known = Arrays.copyOf(known, Math.min(MAX_KNOWN, 2 * index + 1));
    }
    SparseVector earlier = known[index];
    vector = earlier != null ? earlier : encode(category);
    known[index] = vector;
    return true;
  }

  @Override
  public int length() {
    return vector.size();
  }

  @Override
  public boolean isSparse() {
    return true;
  }

  @Override
  public int entries() {
    return vector.indices().length;
  }

  @Override
  public void copyValues(double[] target, int at) {
    System.arraycopy(vector.values(), 0, target, at, entries());
  }

  @Override
  public void copyIndices(int[] target, int at) {
    System.arraycopy(vector.indices(), 0, target, at, entries());
  }

  private SparseVector encode(double category) {
    try {
      return encoder.function().apply(category, encoder.column()).toSparse();
    } catch (Exception refusal) { // Scala throws a checked SparkException.
      throw new BadFeaturesException(
          "the category %s, which its OneHotEncoder does not know".formatted(category),
          "Drop such rows, or set the encoder's handleInvalid to 'keep'.");
    }
  }
}
