package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.ml.score.RowFunction;
import dev.lockstep.internal.spark.shim.mllib.input.StoredVector;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.VectorUDT;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * One output of a model. It scores one row at a time, wherever {@link BatchScoreRule} does not
 * replace it.
 *
 * @param column the input's name, for errors
 * @param length of the vectors or arrays that the function takes
 * @param type of the output: a vector or a number
 */
public record ModelOutput(String column, int length, RowFunction<?> function, DataType type)
    implements CellFunction {
  private static final VectorUDT VECTORS = new VectorUDT();

  @Override
  public String name() {
    return "lockstep_score";
  }

  @Override
  public Object apply(@Nullable Object cell, DataType cellType) {
    return write(function.apply(read(cell, cellType)));
  }

  Vector read(@Nullable Object cell, DataType cellType) {
    if (cell == null) {
      throw new IllegalArgumentException(
          "Column '%s' has a null, which a model cannot score. Drop or fill those rows first."
              .formatted(column));
    }
    return checked(
        cellType instanceof ArrayType array
            ? new DenseVector(doubles((ArrayData) cell, array))
            : VECTORS.deserialize(cell));
  }

  /** Returns the row, unless the function cannot take its length. */
  public Vector checked(Vector row) {
    if (row.size() != length) {
      throw new IllegalArgumentException(
          "Column '%s' has a row of length %d, but the model takes %d. Prepare the column as it was for the fit."
              .formatted(column, row.size(), length));
    }
    return row;
  }

  Object write(Object result) {
    return result instanceof Vector vector ? VECTORS.serialize(vector) : result;
  }

  private double[] doubles(ArrayData array, ArrayType arrayType) {
    double[] values = new double[array.numElements()];
    boolean floats = arrayType.elementType().equals(DataTypes.FloatType);
    int firstNull = new StoredVector(values.length, null, array, floats).copyValues(values, 0);
    if (firstNull >= 0) {
      throw new IllegalArgumentException(
          "Column '%s' has an array with a null at index %d, which a model cannot score. Drop those rows, or fill the nulls."
              .formatted(column, firstNull));
    }
    return values;
  }
}
