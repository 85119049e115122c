package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Matrix;
import java.util.function.Function;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** Rows of an id and two vectors that follow from it, some of them dense and some sparse. */
public final class NumberedRows {
  static final int SHORT = 5;
  static final int LONG = 1100;

  private NumberedRows() {}

  static Dataset<Row> frame(int rows, int partitions) {
    StructType schema =
        StructType.fromDDL("id long")
            .add("short", SQLDataTypes.VectorType())
            .add("long", SQLDataTypes.VectorType());
    return Frames.SQL.createDataFrame(App.numbers(rows, partitions).map(NumberedRows::row), schema);
  }

  /** Asserts that each row's vectors are those of its id, and returns the ids. */
  static long[] check(Function<String, Matrix> columns) {
    long[] ids = columns.apply("id").values().toLongArray();
    assertThat(columns.apply("short").toDoubleArray()).isEqualTo(elements(ids, SHORT));
    assertThat(columns.apply("long").toDoubleArray()).isEqualTo(elements(ids, LONG));
    return ids;
  }

  public static Row row(int id) {
    return RowFactory.create((long) id, vector(id, SHORT), vector(id, LONG));
  }

  private static Vector vector(int id, int length) {
    Vector dense = Vectors.dense(elements(new long[] {id}, length));
    return id % 4 == 0 ? dense : dense.toSparse();
  }

  /** The rows differ in how many elements are not zero, and some have none. */
  private static double[] elements(long[] ids, int length) {
    double[] all = new double[ids.length * length];
    for (int at = 0; at < all.length; at++) {
      long id = ids[at / length];
      int index = at % length;
      all[at] = id % 7 != 3 && (index + id) % (1 + id % 3) == 0 ? (double) (id + index) : 0;
    }
    return all;
  }
}
