package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.util.function.UnaryOperator;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Lets a column of arrays pass MLlib's checks, which take only vectors or arrays without nulls. */
public final class ArrayFeatures {
  private ArrayFeatures() {}

  /** Runs Spark's {@code transformSchema} as if a features column of arrays held vectors. */
  public static StructType transformSchema(
      StructType schema, String features, UnaryOperator<StructType> stock) {
    StructField[] fields = schema.fields().clone();
    for (int i = 0; i < fields.length; i++) {
      StructField field = fields[i];
      if (field.name().equals(features) && Field.isArrayOfReals(field.dataType())) {
        fields[i] =
            new StructField(
                features, SQLDataTypes.VectorType(), field.nullable(), field.metadata());
        StructField[] output = stock.apply(new StructType(fields)).fields().clone();
        output[i] = field;
        return new StructType(output);
      }
    }
    return stock.apply(schema);
  }
}
