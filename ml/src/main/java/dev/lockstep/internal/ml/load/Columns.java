package dev.lockstep.internal.ml.load;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.param.shared.HasWeightCol;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * The columns that a fit reads. The label and the weight are empty where it has none.
 *
 * @param classes whether the labels number classes
 * @param everyRow whether rows of the weight 0 are kept. MLlib's trees count them.
 * @param validation empty, or a column that is true for the rows that only validate. Those are
 *     stored with their weight negated, and count in no statistic of the labels.
 * @param offset empty, or a column of numbers that is stored as each row's last feature
 */
public record Columns(
    String features,
    String label,
    boolean classes,
    String weight,
    boolean everyRow,
    String validation,
    String offset)
    implements Serializable {
  public Columns(String features, String label, boolean classes, String weight) {
    this(features, label, classes, weight, false, "", "");
  }

  public static String weightOf(HasWeightCol estimator) {
    return estimator.isDefined(estimator.weightCol()) ? estimator.getWeightCol() : "";
  }

  /** Returns the features, and then the {@link #numbers}. */
  Dataset<Row> select(Dataset<?> dataset) {
    List<Column> columns = new ArrayList<>(List.of(functions.col(features)));
    columns.addAll(numbers(dataset));
    return dataset.select(columns.toArray(Column[]::new));
  }

  /**
   * Returns the label, the weight, the validation column and the offset, if it has them, each of a
   * primitive type.
   */
  List<Column> numbers(Dataset<?> dataset) {
    List<Column> columns = new ArrayList<>();
    for (String name : List.of(label, weight, validation, offset)) {
      if (!name.isEmpty()) {
        // Any expression makes Spark copy each row once more, vector and all.
        boolean isPrimitive =
            Arrays.stream(dataset.schema().fields())
                .anyMatch(
                    field -> field.name().equals(name) && Field.isPrimitive(field.dataType()));
        columns.add(
            isPrimitive ? functions.col(name) : functions.col(name).cast(DataTypes.DoubleType));
      }
    }
    return columns;
  }

  /** Returns the message for features that have two lengths. */
  public String differentLengths(int one, int other) {
    int added = offset.isEmpty() ? 0 : 1;
    return "Column '%s' has vectors of the lengths %d and %d. All must have the same length."
        .formatted(features, one - added, other - added);
  }
}
