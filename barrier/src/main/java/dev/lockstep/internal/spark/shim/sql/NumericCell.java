package dev.lockstep.internal.spark.shim.sql;

import dev.lockstep.ElementType;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.bitset.BitSetMethods;
import org.jspecify.annotations.Nullable;

/**
 * One field of Catalyst's rows as a list of values, read where they lie. It is pointed at one row
 * after another. Not thread safe.
 */
public final class NumericCell {
  // The fields of VectorUDT's struct, and the type of a sparse vector. Saved models have this
  // layout too, so Spark cannot change it.
  private static final int TYPE = 0;
  private static final int SIZE = 1;
  private static final int INDICES = 2;
  private static final int VALUES = 3;
  private static final int FIELDS = 4;
  private static final byte SPARSE = 0;

  private final int field;
  private final Kind kind;
  private final ElementType type;
  private SpecializedGetters values = InternalRow.empty();
  private @Nullable ArrayData indices;
  private int first;
  private int count;
  private int length;

  /** What the field holds. */
  public enum Kind {
    NUMBER,
    ARRAY,
    VECTOR
  }

  /** {@code type} is that of the values in the rows. */
  public NumericCell(int field, Kind kind, ElementType type) {
    this.field = field;
    this.kind = kind;
    this.type = type;
  }

  /** Moves on to a row, and returns false if the field is null there. */
  public boolean pointTo(InternalRow row) {
    if (row.isNullAt(field)) {
      return false;
    }
    if (kind == Kind.NUMBER) {
      values = row;
      first = field;
      count = 1;
      length = 1;
    } else if (kind == Kind.ARRAY) {
      pointTo(row.getArray(field));
    } else {
      InternalRow vector = row.getStruct(field, FIELDS);
      pointTo(vector.getArray(VALUES));
      indices = vector.getByte(TYPE) == SPARSE ? vector.getArray(INDICES) : null;
      length = indices == null ? count : vector.getInt(SIZE);
    }
    return true;
  }

  /** Returns the number of elements, with the zeros that a sparse vector leaves out. */
  public int length() {
    return length;
  }

  /** Returns the number of values. */
  public int count() {
    return count;
  }

  public boolean isSparse() {
    return indices != null;
  }

  public int indexCount() {
    return indices == null ? count : indices.numElements();
  }

  /** Returns which element a value is. */
  public int index(int value) {
    return indices == null ? value : indices.getInt(value);
  }

  /** Returns the first value that is null, or -1. */
  public int firstNull() {
    // A bit for each value follows the array's length.
    if (values instanceof UnsafeArrayData unsafe
        && !BitSetMethods.anySet(
            unsafe.getBaseObject(), unsafe.getBaseOffset() + Long.BYTES, (count + 63L) / 64)) {
      return -1;
    }
    for (int i = 0; i < count; i++) {
      if (values.isNullAt(first + i)) {
        return i;
      }
    }
    return -1;
  }

  /** Returns a value of a field of integers. */
  public long whole(int value) {
    return type == ElementType.INT32 ? values.getInt(first + value) : values.getLong(first + value);
  }

  /** Returns a value of a field of reals. */
  public double real(int value) {
    return type == ElementType.FLOAT32
        ? values.getFloat(first + value)
        : values.getDouble(first + value);
  }

  /**
   * Copies all values into an array of elements of a type, from the element {@code at} on, and
   * returns true. It returns false unless it has a faster way than one value at a time.
   */
  public boolean tryCopy(byte[] target, ElementType targetType, int at) {
    if (!(values instanceof UnsafeArrayData unsafe)) {
      return false;
    }
    Objects.checkFromIndexSize(at, count, target.length / targetType.bytes());
    Object base = unsafe.getBaseObject();
    long from =
        unsafe.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes((long) count);
    long to = Platform.BYTE_ARRAY_OFFSET + (long) at * targetType.bytes();
    if (type == targetType) {
      Platform.copyMemory(base, from, target, to, (long) count * type.bytes());
      return true;
    }
    if (type == ElementType.FLOAT64 && targetType == ElementType.FLOAT32) {
      for (int i = 0, end = count; i < end; i++) {
        double value = Platform.getDouble(base, from + (long) i * Double.BYTES);
        Platform.putFloat(target, to + (long) i * Float.BYTES, (float) value);
      }
      return true;
    }
    return false;
  }

  private void pointTo(ArrayData array) {
    values = array;
    count = array.numElements();
    length = count;
  }
}
