package dev.lockstep.internal.buffer;

import static dev.lockstep.ElementType.BFLOAT16;
import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static dev.lockstep.ElementType.FLOAT8_E5M2;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ElementType.UINT32;
import static dev.lockstep.ElementType.UINT64;
import static dev.lockstep.ElementType.UINT8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.internal.util.SmallFloat;
import java.util.function.Consumer;

/** A primitive array with its element type, so that one code path serves all five. */
public record HeapArray(Object array, ElementType type, int length) {
  public static HeapArray of(double[] array) {
    return new HeapArray(present(array), ElementType.FLOAT64, array.length);
  }

  public static HeapArray of(float[] array) {
    return new HeapArray(present(array), ElementType.FLOAT32, array.length);
  }

  public static HeapArray of(long[] array) {
    return new HeapArray(present(array), ElementType.INT64, array.length);
  }

  public static HeapArray of(int[] array) {
    return new HeapArray(present(array), ElementType.INT32, array.length);
  }

  public static HeapArray of(byte[] array) {
    return new HeapArray(present(array), ElementType.INT8, array.length);
  }

  /** Returns the type of the Java array that holds such elements. */
  public static ElementType carrierOf(ElementType type) {
    return switch (type) {
      case INT8, UINT8 -> ElementType.INT8;
      case INT32, UINT32 -> ElementType.INT32;
      case INT64, UINT64 -> ElementType.INT64;
      case FLOAT32, FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 -> ElementType.FLOAT32;
      case FLOAT64 -> ElementType.FLOAT64;
    };
  }

  /** Returns an array with the bits that the device holds, for a type that this one carries. */
  HeapArray narrowedTo(ElementType stored) {
    SmallFloat format = SmallFloat.of(stored);
    if (format == null) {
      return this;
    }
    HeapArray bits = bitsOf(stored);
    float[] values = (float[]) array;
    for (int i = 0; i < length; i++) {
      if (bits.array instanceof short[] halves) {
        halves[i] = (short) format.encode(values[i]);
      } else {
        ((byte[]) bits.array)[i] = (byte) format.encode(values[i]);
      }
    }
    return bits;
  }

  /** The reverse of {@link #narrowedTo}: fills this array from the bits that a step reads. */
  void fillAs(ElementType stored, Consumer<HeapArray> read) {
    SmallFloat format = SmallFloat.of(stored);
    HeapArray bits = format == null ? this : bitsOf(stored);
    read.accept(bits);
    for (int i = 0; format != null && i < length; i++) {
      ((float[]) array)[i] =
          format.decode(
              bits.array instanceof short[] halves ? halves[i] : ((byte[]) bits.array)[i]);
    }
  }

  private HeapArray bitsOf(ElementType small) {
    return new HeapArray(small.bytes() == 1 ? new byte[length] : new short[length], small, length);
  }

  long bytes() {
    return (long) length * type.bytes();
  }

  private static Object present(Object array) {
    return requireNonNull(array, "The array is null.");
  }
}
