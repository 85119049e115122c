package dev.lockstep.internal.spark.shim.mllib;

import static java.util.Objects.requireNonNull;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Reads Catalyst's rows. The first field is a vector or an array, and the others are doubles. */
public final class InternalRows {
  // The fields of VectorUDT's struct, and the type of a sparse vector. Saved models have this
  // layout too, so Spark cannot change it.
  private static final int TYPE = 0;
  private static final int SIZE = 1;
  private static final int INDICES = 2;
  private static final int VALUES = 3;
  private static final int FIELDS = 4;
  private static final byte SPARSE = 0;

  private InternalRows() {}

  /**
   * A row's features where they lie, valid until the next row is read.
   *
   * @param indices null if the features are dense
   * @param floats whether the values are floats, and not doubles
   */
  public record Features(
      int length, @Nullable ArrayData indices, ArrayData values, boolean floats) {
    public boolean isSparse() {
      return indices != null;
    }

    public int valueCount() {
      return values.numElements();
    }

    public int indexCount() {
      return requireNonNull(indices).numElements();
    }

    public int index(int entry) {
      return requireNonNull(indices).getInt(entry);
    }

    public void copyValues(double[] target, int at) {
      int count = values.numElements();
      if (floats) {
        for (int i = 0; i < count; i++) {
          target[at + i] = values.getFloat(i);
        }
      } else if (values instanceof UnsafeArrayData unsafe) {
        Platform.copyMemory(
            unsafe.getBaseObject(),
            unsafe.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes((long) count),
            target,
            Platform.DOUBLE_ARRAY_OFFSET + (long) Double.BYTES * at,
            (long) Double.BYTES * count);
      } else {
        System.arraycopy(values.toDoubleArray(), 0, target, at, count);
      }
    }
  }

  public static boolean isNull(InternalRow row, int field) {
    return row.isNullAt(field);
  }

  public static double number(InternalRow row, int field) {
    return row.getDouble(field);
  }

  /** Returns the first field, which has this type and is not null. */
  public static Features features(InternalRow row, DataType type) {
    ArrayData indices = null;
    ArrayData values;
    int length;
    boolean floats = false;
    if (type instanceof ArrayType array) {
      values = row.getArray(0);
      length = values.numElements();
      floats = array.elementType().equals(DataTypes.FloatType);
    } else {
      InternalRow vector = row.getStruct(0, FIELDS);
      boolean sparse = vector.getByte(TYPE) == SPARSE;
      values = vector.getArray(VALUES);
      length = sparse ? vector.getInt(SIZE) : values.numElements();
      indices = sparse ? requireNonNull(vector.getArray(INDICES)) : null;
    }
    // The JIT removes the allocation only if there is just one.
    return new Features(length, indices, values, floats);
  }
}
