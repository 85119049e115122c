package dev.lockstep.internal.ml.features;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.VectorSource;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** What a task needs to know to read features from the inputs of a {@link FeatureQuery}. */
public record FeatureFormat(VectorSource source) implements Serializable {
  /** That of a column of vectors or arrays, read as it is. */
  public static final FeatureFormat STORED = new FeatureFormat(new VectorSource.Stored());

  /** Returns a reader of rows that have the inputs in the first of these fields. */
  public FeatureReader reader(List<Field> fields) {
    return reader(source, fields.iterator());
  }

  /** Returns the names of Spark's steps that a reader does itself. */
  public List<String> steps() {
    return steps(source).distinct().toList();
  }

  static FeatureReader reader(VectorSource source, Iterator<Field> fields) {
    if (source instanceof VectorSource.Assembled assembler) {
      return new AssembledReader(assembler, fields);
    } else if (source instanceof VectorSource.OneHot encoder) {
      return new OneHotReader(fields.next(), encoder);
    } else if (source instanceof VectorSource.Hashed hashed) {
      return new HashedReader(fields.next(), hashed);
    }
    return new StoredReader(fields.next(), source instanceof VectorSource.FromArray);
  }

  private static Stream<String> steps(VectorSource source) {
    if (source instanceof VectorSource.Assembled assembler) {
      return Stream.concat(
          Stream.of("VectorAssembler"), assembler.parts().stream().flatMap(FeatureFormat::steps));
    } else if (source instanceof VectorSource.OneHot) {
      return Stream.of("OneHotEncoder");
    } else if (source instanceof VectorSource.Hashed) {
      return Stream.of("HashingTF");
    }
    return source instanceof VectorSource.FromArray ? Stream.of("array_to_vector") : Stream.empty();
  }
}
