package dev.lockstep.internal.spark.shim.mllib.input;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** One field of Catalyst's rows: a number of a primitive type, an array of reals, or a vector. */
public final class Field implements Serializable {
  private static final long serialVersionUID = 1;

  enum Kind {
    DOUBLE,
    FLOAT,
    LONG,
    INT,
    SHORT,
    BYTE,
    BOOLEAN,
    DOUBLES,
    FLOATS,
    VECTOR
  }

  private static final Map<DataType, Kind> PRIMITIVES =
      Map.of(
          DataTypes.DoubleType, Kind.DOUBLE,
          DataTypes.FloatType, Kind.FLOAT,
          DataTypes.LongType, Kind.LONG,
          DataTypes.IntegerType, Kind.INT,
          DataTypes.ShortType, Kind.SHORT,
          DataTypes.ByteType, Kind.BYTE,
          DataTypes.BooleanType, Kind.BOOLEAN);

  final int ordinal;
  final Kind kind;

  public Field(int ordinal, DataType type) {
    this.ordinal = ordinal;
    if (type instanceof ArrayType array) {
      this.kind = array.elementType().equals(DataTypes.FloatType) ? Kind.FLOATS : Kind.DOUBLES;
    } else {
      this.kind = PRIMITIVES.getOrDefault(type, Kind.VECTOR);
    }
  }

  public static List<Field> allOf(StructType schema) {
    StructField[] columns = schema.fields();
    return IntStream.range(0, columns.length)
        .mapToObj(i -> new Field(i, columns[i].dataType()))
        .toList();
  }

  /** Returns whether {@link #number} can read this type. */
  public static boolean isPrimitive(DataType type) {
    return PRIMITIVES.containsKey(type);
  }

  /** Returns whether this is {@code array<float>} or {@code array<double>}, nullable or not. */
  public static boolean isArrayOfReals(DataType type) {
    return type instanceof ArrayType array
        && (array.elementType().equals(DataTypes.FloatType)
            || array.elementType().equals(DataTypes.DoubleType));
  }

  public boolean isNull(InternalRow row) {
    return row.isNullAt(ordinal);
  }

  /** Returns what a cast to double would. The field must not be null. */
  public double number(InternalRow row) {
    return switch (kind) {
      case DOUBLE -> row.getDouble(ordinal);
      case FLOAT -> row.getFloat(ordinal);
      case LONG -> (double) row.getLong(ordinal);
      case INT -> row.getInt(ordinal);
      case SHORT -> row.getShort(ordinal);
      case BYTE -> row.getByte(ordinal);
      case BOOLEAN -> row.getBoolean(ordinal) ? 1 : 0;
      case DOUBLES, FLOATS, VECTOR -> throw new IllegalStateException(kind + " is not a number.");
    };
  }

  /**
   * Puts the first {@code count} of these rows of a batch in the same places of a column of
   * doubles.
   */
  void copyNumbers(ColumnarBatch batch, int[] rows, int count, OnHeapColumnVector doubles) {
    boolean hasNulls = batch.column(ordinal).hasNull();
    for (int i = 0; i < count; i++) {
      InternalRow row = batch.getRow(rows[i]);
      if (hasNulls && isNull(row)) {
        doubles.putNull(rows[i]);
      } else {
        doubles.putDouble(rows[i], number(row));
      }
    }
  }
}
