package dev.lockstep.barrier;

import dev.lockstep.Experimental;
import dev.lockstep.Matrix;
import dev.lockstep.internal.spark.columns.MatrixField;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Turns matrices into the rows that {@link ResidentData#toDataset} takes.
 *
 * <pre>{@code
 * shard.blocks().stream()
 *     .flatMap(block -> Rows.of(schema, block.matrix("id"), predict(block.matrix("features"))))
 *     .iterator()
 * }</pre>
 */
@Experimental
public final class Rows {
  private Rows() {}

  /**
   * Reads dense matrices with the same number of rows now, and returns them side by side. They may
   * be changed as soon as this returns.
   *
   * @param schema has a field for each matrix: a boolean, int, long, float or double for a matrix
   *     with one column, or for any an array of those, or an ML vector. An int or a long refuses a
   *     value that it cannot hold exactly, and a boolean is true unless the value is 0.
   * @throws IllegalArgumentException if a matrix does not fit its field
   */
  public static Stream<Row> of(StructType schema, Matrix... matrices) {
    StructField[] fields = schema.fields();
    if (fields.length != matrices.length || fields.length == 0) {
      throw new IllegalArgumentException(
          "The schema %s has %d field(s), but there are %d matrices. Pass one for each field, and at least one."
              .formatted(schema.catalogString(), fields.length, matrices.length));
    }
    int rows = matrices[0].rows();
    List<MatrixField> values =
        IntStream.range(0, fields.length)
            .mapToObj(i -> new MatrixField(fields[i], matrices[i], rows))
            .toList();
    return IntStream.range(0, rows)
        .mapToObj(
            row -> {
              Object[] cells = new Object[values.size()];
              Arrays.setAll(cells, i -> values.get(i).get(row));
              return RowFactory.create(cells);
            });
  }
}
