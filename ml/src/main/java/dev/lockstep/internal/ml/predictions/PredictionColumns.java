package dev.lockstep.internal.ml.predictions;

import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;

/**
 * The columns that a metric reads. The weight is empty where it has none.
 *
 * @param output the column that a model wrote
 * @param part what the metric takes from that
 */
public record PredictionColumns(String output, Part part, String label, String weight)
    implements Serializable {
  /** The one number that a metric takes from a model's output. */
  public enum Part {
    /** The output, which is a number. */
    PREDICTION,

    /** The second of two scores, or the output if that is a number. */
    POSITIVE_SCORE,

    /** The element that the row's label numbers. */
    LABEL_PROBABILITY
  }

  /** Throws unless a dataset has the columns of a silhouette. */
  public static void checkClustered(Dataset<?> dataset, Columns columns) {
    checkVectors(columns.features(), typeOf(dataset, columns.features()));
    List<Column> unused = numbers(dataset, columns.label(), columns.weight());
  }

  static void checkNumbers(String name, DataType type) {
    if (!(type instanceof NumericType)) {
      throw wrongType(name, type, "numbers");
    }
  }

  static void checkVectors(String name, DataType type) {
    if (!type.equals(SQLDataTypes.VectorType()) && !Field.isArrayOfReals(type)) {
      throw wrongType(name, type, "vectors, or arrays of floats or doubles");
    }
  }

  /** Checks and returns the label and any weight, as doubles. */
  List<Column> labelAndWeight(Dataset<?> dataset) {
    return numbers(dataset, label, weight);
  }

  private static List<Column> numbers(Dataset<?> dataset, String label, String weight) {
    List<String> names = weight.isEmpty() ? List.of(label) : List.of(label, weight);
    names.forEach(name -> checkNumbers(name, typeOf(dataset, name)));
    return names.stream().map(PredictionColumns::asDouble).toList();
  }

  /** It goes through a query, so that a name may be nested or in another case, as in Spark 4. */
  static DataType typeOf(Dataset<?> dataset, String name) {
    return dataset.select(functions.col(name)).schema().fields()[0].dataType();
  }

  static Column asDouble(String name) {
    return functions.col(name).cast(DataTypes.DoubleType);
  }

  private static IllegalArgumentException wrongType(String name, DataType type, String wanted) {
    return new IllegalArgumentException(
        "Column '%s' has the type %s, but the evaluator needs %s. Cast it, or name another column."
            .formatted(name, type.simpleString(), wanted));
  }
}
