package dev.lockstep.internal.rank;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;

/** A primitive array with its element type, so that one code path serves all five. */
record HeapArray(Object array, ElementType type, int length) {
  static HeapArray of(double[] array) {
    return new HeapArray(present(array), ElementType.FLOAT64, array.length);
  }

  static HeapArray of(float[] array) {
    return new HeapArray(present(array), ElementType.FLOAT32, array.length);
  }

  static HeapArray of(long[] array) {
    return new HeapArray(present(array), ElementType.INT64, array.length);
  }

  static HeapArray of(int[] array) {
    return new HeapArray(present(array), ElementType.INT32, array.length);
  }

  static HeapArray of(byte[] array) {
    return new HeapArray(present(array), ElementType.INT8, array.length);
  }

  long bytes() {
    return (long) length * type.bytes();
  }

  private static Object present(Object array) {
    return requireNonNull(array, "The array is null.");
  }
}
