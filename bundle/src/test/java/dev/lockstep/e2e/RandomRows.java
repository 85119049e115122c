package dev.lockstep.e2e;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;

/** Seeded rows for {@link Frames}. Executors may load this class. */
final class RandomRows {
  enum Form {
    DENSE,
    SPARSE,
    MIXED
  }

  static final FlatMapFunction<List<Row>, Row> FLATTEN = List::iterator;

  private RandomRows() {}

  /** Returns rows whose label depends on the features: a real for 0 classes, and else a class. */
  static List<Row> of(long seed, int count, int features, int classes, Form form) {
    Random random = new Random(seed);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      boolean sparse = form == Form.SPARSE || (form == Form.MIXED && i / 20 % 2 == 1);
      double[] x = new double[features];
      double signal = random.nextGaussian();
      for (int j = 0; j < features; j++) {
        boolean stored = !sparse || random.nextInt(4) == 0;
        x[j] = stored ? (1 + j % 3) * random.nextGaussian() + j % 4 : 0;
        signal += x[j] * (j % 2 == 0 ? 1 : -0.5) / Math.sqrt(features);
      }
      double label =
          classes == 0 ? 3 + signal : Math.floorMod((int) Math.floor(signal / 2), classes);
      double weight = i % 11 == 10 ? 0 : 0.5 + 2 * random.nextDouble();
      Vector vector = Vectors.dense(x);
      rows.add(RowFactory.create(label, weight, sparse ? vector.toSparse() : vector));
    }
    return rows;
  }

  /**
   * Returns the rows with their features rounded to floats, but for some neighbours in the middle.
   */
  static List<Row> mostlyFloats(List<Row> rows) {
    List<Row> rounded = new ArrayList<>();
    for (Row row : rows) {
      boolean kept = rounded.size() * 10 / rows.size() == 5;
      rounded.add(kept ? row : RowFactory.create(row.get(0), row.get(1), rounded(row.getAs(2))));
    }
    return rounded;
  }

  static Vector rounded(Vector vector) {
    Vector copy = vector.copy();
    double[] values = copy instanceof SparseVector sparse ? sparse.values() : copy.toArray();
    Arrays.setAll(values, i -> (float) values[i]);
    return copy;
  }
}
