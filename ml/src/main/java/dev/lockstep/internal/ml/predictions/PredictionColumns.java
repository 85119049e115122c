package dev.lockstep.internal.ml.predictions;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;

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

  /** Throws unless the schema has a column of this name that holds numbers. */
  public static void checkNumbers(StructType schema, String name) {
    DataType type = schema.apply(name).dataType();
    if (!(type instanceof NumericType)) {
      throw wrongType(name, type, "numbers");
    }
  }

  /** Throws unless the schema has a column of this name that holds vectors or arrays of reals. */
  public static void checkVectors(StructType schema, String name) {
    DataType type = schema.apply(name).dataType();
    if (!type.equals(SQLDataTypes.VectorType()) && !Field.isArrayOfReals(type)) {
      throw wrongType(name, type, "vectors, or arrays of floats or doubles");
    }
  }

  /** Checks and returns the label and any weight, as doubles. */
  List<Column> labelAndWeight(StructType schema) {
    List<String> names = weight.isEmpty() ? List.of(label) : List.of(label, weight);
    names.forEach(name -> checkNumbers(schema, name));
    return names.stream().map(PredictionColumns::asDouble).toList();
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
