package dev.lockstep.internal.spark.columns;

import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.UserDefinedType;

/** A copy of a matrix on the heap, whose rows it gives as the values of a DataFrame's field. */
public final class MatrixField {
  private final StructField field;
  private final int width;

  // One of the two has the elements, since a double does not hold every long.
  private final long[] longs;
  private final double[] doubles;

  private final IntFunction<Object> byRow;

  /** The matrix must have this many rows. */
  public MatrixField(StructField field, Matrix matrix, int rows) {
    this.field = field;
    this.width = matrix.columns();
    if (matrix.rows() != rows) {
      throw refusal(
          "has %d rows, but the first has %d".formatted(matrix.rows(), rows),
          "Give all the same rows.");
    }
    if (matrix.isSparse()) {
      throw refusal("is sparse", "Copy it to a dense one.");
    }
    this.byRow = readerOf(field.dataType());
    boolean whole = matrix.type() == ElementType.INT64;
    this.longs = whole ? matrix.values().toLongArray() : new long[0];
    this.doubles = whole ? new double[0] : matrix.toDoubleArray();
  }

  public Object get(int row) {
    return byRow.apply(row);
  }

  private IntFunction<Object> readerOf(DataType type) {
    if (type instanceof UserDefinedType<?> user && user.userClass() == Vector.class) {
      return row -> Vectors.dense(elementsOf(row).mapToDouble(this::real).toArray());
    }
    if (type instanceof ArrayType array) {
      IntFunction<Object> element = numberOf(array.elementType());
      return row -> elementsOf(row).mapToObj(element).toArray();
    }
    IntFunction<Object> number = numberOf(type);
    if (width != 1) {
      throw refusal(
          "has %d columns, but the field takes 1".formatted(width),
          "Make the field an array or a vector.");
    }
    return number;
  }

  private IntFunction<Object> numberOf(DataType type) {
    return switch (type.typeName()) {
      case "double" -> this::real;
      case "float" -> at -> (float) real(at);
      case "long" -> at -> whole(at, Long.MAX_VALUE);
      case "integer" -> at -> (int) whole(at, Integer.MAX_VALUE);
      case "boolean" -> at -> real(at) != 0;
      default ->
          throw refusal(
              "cannot become that type",
              "Use boolean, int, long, float, double, an array of those, or an ML vector.");
    };
  }

  private IntStream elementsOf(int row) {
    return IntStream.range(row * width, (row + 1) * width);
  }

  private double real(int at) {
    return longs.length > 0 ? (double) longs[at] : doubles[at];
  }

  private long whole(int at, long max) {
    if (longs.length > 0
        ? WholeNumbers.fits(longs[at], max)
        : WholeNumbers.isExact(doubles[at], max)) {
      return longs.length > 0 ? longs[at] : (long) doubles[at];
    }
    throw refusal(
        "has %s in row %d"
            .formatted(
                longs.length > 0 ? Long.toString(longs[at]) : Double.toString(doubles[at]),
                at / width),
        "Round it, or give the field a type that holds it.");
  }

  private IllegalArgumentException refusal(String problem, String fix) {
    return new IllegalArgumentException(
        "The matrix for the field '%s' (%s) %s. %s"
            .formatted(field.name(), field.dataType().catalogString(), problem, fix));
  }
}
