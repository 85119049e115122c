package dev.lockstep.e2e;

import dev.lockstep.internal.ml.features.FeatureFormat;
import dev.lockstep.internal.ml.features.FeatureReader;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;

/** Writes what a reader finds in each row as Spark writes a vector. Executors load this class. */
record VectorTexts(FeatureFormat format, List<Field> fields)
    implements FlatMapFunction<Iterator<InternalRow>, String> {
  @Override
  public Iterator<String> call(Iterator<InternalRow> rows) {
    FeatureReader reader = format.reader(fields);
    List<String> texts = new ArrayList<>();
    rows.forEachRemaining(
        row -> texts.add(reader.read(row) ? reader.toVector().toString() : "null"));
    return texts.iterator();
  }
}
