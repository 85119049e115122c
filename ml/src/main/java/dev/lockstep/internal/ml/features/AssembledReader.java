package dev.lockstep.internal.ml.features;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.VectorSource;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * The reader of a {@code VectorAssembler}'s inputs as its vector, which makes no object for a row.
 * A row with a null or a NaN goes to the assembler's own function, which applies {@code
 * handleInvalid}.
 */
final class AssembledReader implements FeatureReader {
  private final VectorSource.Assembled assembler;
  private final Compression compression = new Compression();

  // Each part is in one of these.
  private final @Nullable Field[] numbers;
  private final FeatureReader[] vectors;

  // The entries that are not zero.
  private int[] indices;
  private double[] values;
  private int count;

  private int length;

  /** Takes the fields that its parts read. */
  AssembledReader(VectorSource.Assembled assembler, Iterator<Field> fields) {
    int parts = assembler.parts().size();
    this.assembler = assembler;
    this.numbers = new Field[parts];
    this.vectors = new FeatureReader[parts];
    this.indices = new int[parts];
    this.values = new double[parts];
    for (int i = 0; i < parts; i++) {
      VectorSource part = assembler.parts().get(i);
      if (part instanceof VectorSource.Scalar) {
        numbers[i] = fields.next();
      } else {
        vectors[i] = FeatureFormat.reader(part, fields);
      }
    }
  }

  @Override
  public boolean read(InternalRow row) {
    count = 0;
    length = 0;
    for (int part = 0; part < numbers.length; part++) {
      Field field = numbers[part];
      if (field != null) {
        double value = field.isNull(row) ? Double.NaN : field.number(row);
        if (Double.isNaN(value)) {
          return readInvalid(row, part);
        }
        indices[count] = length++;
        values[count] = value;
        count += value != 0 ? 1 : 0;
      } else if (vectors[part].read(row)) {
        append(vectors[part]);
      } else {
        return readInvalid(row, part);
      }
    }
    return true;
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public boolean isSparse() {
    return compression.isSparse(length, count);
  }

  @Override
  public int entries() {
    return isSparse() ? count : length;
  }

  @Override
  public void copyValues(double[] target, int at) {
    if (count == entries()) {
      System.arraycopy(values, 0, target, at, count);
      return;
    }
    Arrays.fill(target, at, at + length, 0);
    for (int i = 0; i < count; i++) {
      target[at + indices[i]] = values[i];
    }
  }

  @Override
  public void copyIndices(int[] target, int at) {
    System.arraycopy(indices, 0, target, at, count);
  }

  private void append(FeatureReader vector) {
    int first = count;
    int entries = vector.entries();
    boolean sparse = vector.isSparse();
    makeRoom(first + entries);
    vector.copyValues(values, first);
    if (sparse) {
      vector.copyIndices(indices, first);
    }
    for (int i = 0; i < entries; i++) {
      double value = values[first + i];
      indices[count] = length + (sparse ? indices[first + i] : i);
      values[count] = value;
      count += value != 0 ? 1 : 0;
    }
    length += vector.length();
  }

  /** It also leaves room for every part that is a number. */
  private void makeRoom(int entries) {
    if (entries + numbers.length > values.length) {
      indices = Arrays.copyOf(indices, 2 * entries + numbers.length);
      values = Arrays.copyOf(values, indices.length);
    }
  }

  private boolean readInvalid(InternalRow row, int invalid) {
    Object[] parts = new Object[numbers.length];
    for (int part = 0; part < parts.length; part++) {
      Field field = numbers[part];
      if (field != null && !field.isNull(row)) {
        parts[part] = field.number(row);
      } else if (field == null && vectors[part].read(row)) {
        parts[part] = vectors[part].toVector();
      }
    }
    SparseVector kept;
    try {
      kept = assembler.function().apply(RowFactory.create(parts)).toSparse();
    } catch (Exception refusal) { // Scala throws a checked SparkException.
      throw new BadFeaturesException(
          "%s from the VectorAssembler's input '%s'"
              .formatted(parts[invalid], assembler.names().get(invalid)),
          "Fill such values in, or set the assembler's handleInvalid to 'skip'.");
    }
    length = kept.size();
    count = kept.indices().length;
    makeRoom(count);
    System.arraycopy(kept.indices(), 0, indices, 0, count);
    System.arraycopy(kept.values(), 0, values, 0, count);
    return true;
  }
}
