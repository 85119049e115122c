package dev.lockstep.internal.spark.columns;

import dev.lockstep.ElementType;
import dev.lockstep.internal.columns.StoredColumn;
import dev.lockstep.internal.spark.shim.sql.NumericCell;
import java.io.Serializable;
import java.util.Objects;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.UserDefinedType;
import org.jspecify.annotations.Nullable;

/**
 * A column of the query that is loaded.
 *
 * @param sourceType of its values in the query's rows
 * @param type of its matrices
 */
record SourceColumn(
    String name,
    NumericCell.Kind kind,
    ElementType sourceType,
    ElementType type,
    ColumnRequest.Format format)
    implements Serializable {
  /** A shorter vector costs little when dense, and not all arithmetic takes a sparse matrix. */
  private static final int LONGEST_ALWAYS_DENSE = 1024;

  private static final int DIGITS_OF_A_LONG = 18;

  /** Throws unless a column of this type can be loaded as requested. */
  static SourceColumn of(ColumnRequest request, DataType type) {
    NumericCell.Kind kind = NumericCell.Kind.NUMBER;
    DataType element = type;
    if (type instanceof ArrayType array) {
      kind = NumericCell.Kind.ARRAY;
      element = array.elementType();
    } else if (type instanceof UserDefinedType && type.typeName().equals("vector")) {
      kind = NumericCell.Kind.VECTOR;
      element = DataTypes.DoubleType;
    }
    ElementType own = typeOf(element);
    if (own == null) {
      throw new IllegalArgumentException(
          "Column '%s' has the type %s, but only numbers, booleans, arrays of those and vectors can be loaded. Cast it, or index it with StringIndexer."
              .formatted(request.name(), type.catalogString()));
    }
    ElementType wanted = Objects.requireNonNullElse(request.type(), own);
    if (element instanceof DecimalType && isWhole(wanted) && !isWhole(own)) {
      throw new IllegalArgumentException(
          "Column '%s' has the type %s, which %s cannot hold exactly. Cast it to long first."
              .formatted(request.name(), type.catalogString(), wanted));
    }
    return new SourceColumn(request.name(), kind, own, wanted, request.format());
  }

  static boolean isWhole(ElementType type) {
    return type == ElementType.INT32 || type == ElementType.INT64;
  }

  SourceColumn asSparse() {
    return new SourceColumn(name, kind, sourceType, type, ColumnRequest.Format.SPARSE);
  }

  /** Returns a column of this type with its values as {@link #sourceType}. */
  Column cast(Column column, DataType actual) {
    DataType element =
        switch (sourceType) {
          case INT32 -> DataTypes.IntegerType;
          case INT64 -> DataTypes.LongType;
          case FLOAT32 -> DataTypes.FloatType;
          default -> DataTypes.DoubleType;
        };
    DataType wanted =
        actual instanceof ArrayType array ? new ArrayType(element, array.containsNull()) : element;
    return kind == NumericCell.Kind.VECTOR || wanted.equals(actual) ? column : column.cast(wanted);
  }

  /** Returns its form in a partition that has no rows. */
  StoredColumn withoutRows() {
    return stored(kind == NumericCell.Kind.NUMBER ? 1 : 0, false);
  }

  /** Returns its form in a partition whose first row has this length and is sparse or not. */
  StoredColumn stored(int length, boolean sparseRow) {
    boolean sparse =
        switch (format) {
          case BY_ROWS -> sparseRow && length > LONGEST_ALWAYS_DENSE;
          case DENSE -> false;
          case SPARSE -> true;
        };
    return new StoredColumn(name, type, length, sparse, 0);
  }

  private static @Nullable ElementType typeOf(DataType type) {
    if (type instanceof DecimalType decimal) {
      return decimal.scale() == 0 && decimal.precision() <= DIGITS_OF_A_LONG
          ? ElementType.INT64
          : ElementType.FLOAT64;
    }
    return switch (type.typeName()) {
      case "boolean", "byte", "short", "integer" -> ElementType.INT32;
      case "long" -> ElementType.INT64;
      case "float" -> ElementType.FLOAT32;
      case "double" -> ElementType.FLOAT64;
      default -> null;
    };
  }
}
