package dev.lockstep.internal.spark.shim.mllib.input;

import static java.util.Objects.requireNonNull;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * A vector or an array where it lies in one of Catalyst's rows, valid until the next row is read.
 *
 * @param indices null if it is dense
 * @param floats whether the values are floats, and not doubles
 */
public record StoredVector(
    int length, @Nullable ArrayData indices, ArrayData values, boolean floats) {
  // The fields of VectorUDT's struct, and the type of a sparse vector. Saved models have this
  // layout too, so Spark cannot change it.
  static final int TYPE = 0;
  static final int SIZE = 1;
  static final int INDICES = 2;
  static final int VALUES = 3;
  static final int FIELDS = 4;
  static final byte SPARSE = 0;
  static final byte DENSE = 1;

  /** Returns a field that is not null. */
  public static StoredVector of(InternalRow row, Field field) {
    if (field.kind != Field.Kind.VECTOR) {
      ArrayData values = row.getArray(field.ordinal);
      return new StoredVector(values.numElements(), null, values, field.kind == Field.Kind.FLOATS);
    }
    InternalRow vector = row.getStruct(field.ordinal, FIELDS);
    ArrayData values = vector.getArray(VALUES);
    return vector.getByte(TYPE) == SPARSE
        ? new StoredVector(
            vector.getInt(SIZE), requireNonNull(vector.getArray(INDICES)), values, false)
        : new StoredVector(values.numElements(), null, values, false);
  }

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

  /** Copies the values, and returns -1. If one is null, it returns its place instead. */
  public int copyValues(double[] target, int at) {
    int count = values.numElements();
    if (values instanceof UnsafeArrayData unsafe) {
      return copyValues(unsafe, target, at);
    }
    for (int i = 0; i < count; i++) {
      if (values.isNullAt(i)) {
        return i;
      }
      target[at + i] = floats ? values.getFloat(i) : values.getDouble(i);
    }
    return -1;
  }

  /** Such an array is its length, a bit for each null in words of 64, and then the values. */
  private int copyValues(UnsafeArrayData array, double[] target, int at) {
    int count = array.numElements();
    Object base = array.getBaseObject();
    long start = array.getBaseOffset();
    for (int first = 0; first < count; first += Long.SIZE) {
      long nulls = Platform.getLong(base, start + Long.BYTES + first / Byte.SIZE);
      if (nulls != 0) {
        return first + Long.numberOfTrailingZeros(nulls);
      }
    }
    start += UnsafeArrayData.calculateHeaderPortionInBytes((long) count);
    if (floats) {
      for (int i = 0; i < count; i++) {
        target[at + i] = Platform.getFloat(base, start + (long) Float.BYTES * i);
      }
    } else {
      long offset = Platform.DOUBLE_ARRAY_OFFSET + (long) Double.BYTES * at;
      Platform.copyMemory(base, start, target, offset, (long) Double.BYTES * count);
    }
    return -1;
  }
}
