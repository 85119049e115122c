package dev.lockstep.internal.cpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.util.OffHeap;

/** Reads and writes of single elements of a matrix, which convert as Java's casts do. */
final class Elements {
  private Elements() {}

  static double get(ElementType type, long address) {
    if (type == ElementType.FLOAT64) {
      return OffHeap.getDouble(address);
    }
    return type == ElementType.FLOAT32 ? OffHeap.getFloat(address) : (double) whole(type, address);
  }

  static void set(ElementType type, long address, double value) {
    if (type == ElementType.FLOAT64) {
      OffHeap.putDouble(address, value);
    } else if (type == ElementType.FLOAT32) {
      OffHeap.putFloat(address, (float) value);
    } else if (type == ElementType.INT32) {
      OffHeap.putInt(address, (int) value);
    } else {
      OffHeap.putLong(address, (long) value);
    }
  }

  /** Sets an element to {@code value + beta * element}, and does not read it if beta is 0. */
  static void update(ElementType type, long address, double value, double beta) {
    set(type, address, beta == 0 ? value : value + beta * get(type, address));
  }

  static void convert(ElementType fromType, long from, ElementType toType, long to) {
    if (fromType != ElementType.INT64 || toType == ElementType.FLOAT64) {
      set(toType, to, get(fromType, from));
    } else if (toType == ElementType.FLOAT32) { // A double would round a long on the way.
      OffHeap.putFloat(to, (float) OffHeap.getLong(from));
    } else if (toType == ElementType.INT32) {
      OffHeap.putInt(to, (int) OffHeap.getLong(from));
    } else {
      OffHeap.putLong(to, OffHeap.getLong(from));
    }
  }

  private static long whole(ElementType type, long address) {
    return type == ElementType.INT32 ? OffHeap.getInt(address) : OffHeap.getLong(address);
  }
}
