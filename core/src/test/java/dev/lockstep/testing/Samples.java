package dev.lockstep.testing;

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
import static dev.lockstep.ReduceOp.AVERAGE;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static dev.lockstep.ReduceOp.PRODUCT;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Seeded arrays for every element type, and their reductions by arithmetic that shares nothing with
 * the backends. Integers span their whole range. Reals are so short that their sums and products
 * over 7 ranks are exact in any order.
 */
public final class Samples {
  private Samples() {}

  public static Object of(ElementType type, int count, long seed, int rank) {
    SplittableRandom random = new SplittableRandom(seed * 1000 + rank);
    Object array = Array.newInstance(carrier(type), count);
    for (int i = 0; i < count; i++) {
      if (isReal(type)) {
        setReal(array, i, magnitude(type, random) * (random.nextBoolean() ? 1 : -1));
      } else {
        setWhole(array, i, random.nextLong());
      }
    }
    return array;
  }

  public static Object reduced(ElementType type, int count, long seed, int ranks, ReduceOp op) {
    List<Object> inputs =
        IntStream.range(0, ranks).mapToObj(rank -> of(type, count, seed, rank)).toList();
    Object result = Array.newInstance(carrier(type), count);
    for (int i = 0; i < count; i++) {
      if (isReal(type)) {
        setReal(result, i, reduceReals(inputs, i, op));
      } else {
        setWhole(result, i, reduceWholes(type, inputs, i, op));
      }
    }
    return result;
  }

  public static DeviceBuffer upload(Device device, ElementType type, Object array) {
    DeviceBuffer buffer = device.allocate(type, Array.getLength(array));
    write(buffer, array);
    return buffer;
  }

  public static void write(DeviceView view, Object array) {
    if (array instanceof byte[] bytes) {
      view.copyFrom(bytes);
    } else if (array instanceof int[] ints) {
      view.copyFrom(ints);
    } else if (array instanceof long[] longs) {
      view.copyFrom(longs);
    } else if (array instanceof float[] floats) {
      view.copyFrom(floats);
    } else {
      view.copyFrom((double[]) array);
    }
  }

  public static Object download(DeviceView view) {
    return switch (view.type()) {
      case INT8, UINT8 -> view.toByteArray();
      case INT32, UINT32 -> view.toIntArray();
      case INT64, UINT64 -> view.toLongArray();
      case FLOAT64 -> view.toDoubleArray();
      default -> view.toFloatArray();
    };
  }

  public static Object slice(Object array, long from, long length) {
    Object part = Array.newInstance(array.getClass().getComponentType(), (int) length);
    System.arraycopy(array, (int) from, part, 0, (int) length);
    return part;
  }

  /** An average of reals is exact only over a power of two of ranks; else each step may round. */
  public static void assertReduced(DeviceView actual, Object expected, ReduceOp op, int ranks) {
    Object values = download(actual);
    if (op != AVERAGE || !isReal(actual.type()) || Integer.bitCount(ranks) == 1) {
      assertSame(values, expected, op + " of " + actual);
      return;
    }
    double tolerance = (ranks + 2) * Math.scalb(1.0, -precision(actual.type()));
    for (int i = 0; i < actual.count(); i++) {
      if (!(Math.abs(Array.getDouble(values, i) - Array.getDouble(expected, i)) <= tolerance)) {
        fail(
            "Element %d of the average of %s is %s, not %s",
            i, actual, Array.get(values, i), Array.get(expected, i));
      }
    }
  }

  /** Names the first difference, where AssertJ would print a million elements. */
  public static void assertSame(Object actual, Object expected, String what) {
    if (!Objects.deepEquals(actual, expected)) {
      assertThat(actual).as(what).hasSameClassAs(expected);
      assertThat(Array.getLength(actual))
          .as("length of " + what)
          .isEqualTo(Array.getLength(expected));
      for (int i = 0; i < Array.getLength(actual); i++) {
        assertThat(Array.get(actual, i))
            .as("element %d of %s", i, what)
            .isEqualTo(Array.get(expected, i));
      }
      fail("The sign of a zero differs in " + what);
    }
  }

  private static double magnitude(ElementType type, SplittableRandom random) {
    return switch (type) {
      case FLOAT8_E5M2 -> 1;
      case FLOAT8_E4M3 -> random.nextInt(1, 3);
      case FLOAT16, BFLOAT16 -> Math.scalb(1.0, random.nextInt(-1, 2));
      default -> random.nextInt(1, 9) / 4.0;
    };
  }

  private static int precision(ElementType type) {
    return switch (type) {
      case FLOAT8_E5M2 -> 3;
      case FLOAT8_E4M3 -> 4;
      case BFLOAT16 -> 8;
      case FLOAT16 -> 11;
      case FLOAT32 -> 24;
      default -> 53;
    };
  }

  private static Class<?> carrier(ElementType type) {
    if (isReal(type)) {
      return type == FLOAT64 ? double.class : float.class;
    }
    return Map.of(1, byte.class, 4, int.class, 8, long.class).get(type.bytes());
  }

  private static boolean isReal(ElementType type) {
    return type.name().contains("FLOAT");
  }

  private static void setReal(Object array, int index, double value) {
    if (array instanceof float[] floats) {
      floats[index] = (float) value;
    } else {
      ((double[]) array)[index] = value;
    }
  }

  private static void setWhole(Object array, int index, long value) {
    if (array instanceof byte[] bytes) {
      bytes[index] = (byte) value;
    } else if (array instanceof int[] ints) {
      ints[index] = (int) value;
    } else {
      ((long[]) array)[index] = value;
    }
  }

  private static double reduceReals(List<Object> inputs, int index, ReduceOp op) {
    double result = Array.getDouble(inputs.get(0), index);
    for (int rank = 1; rank < inputs.size(); rank++) {
      double next = Array.getDouble(inputs.get(rank), index);
      result =
          switch (op) {
            case SUM, AVERAGE -> result + next;
            case PRODUCT -> result * next;
            case MIN -> result < next ? result : next;
            case MAX -> result > next ? result : next;
          };
    }
    return op == AVERAGE ? result / inputs.size() : result;
  }

  private static long reduceWholes(ElementType type, List<Object> inputs, int index, ReduceOp op) {
    BigInteger result = valueOf(type, Array.getLong(inputs.get(0), index));
    for (int rank = 1; rank < inputs.size(); rank++) {
      BigInteger next = valueOf(type, Array.getLong(inputs.get(rank), index));
      result =
          switch (op) {
            case SUM, AVERAGE -> result.add(next);
            case PRODUCT -> result.multiply(next);
            case MIN -> result.min(next);
            case MAX -> result.max(next);
          };
    }
    return op == AVERAGE
        ? valueOf(type, result.longValue()).divide(BigInteger.valueOf(inputs.size())).longValue()
        : result.longValue();
  }

  private static BigInteger valueOf(ElementType type, long bits) {
    int width = Byte.SIZE * type.bytes();
    BigInteger signed = BigInteger.valueOf(bits << (64 - width) >> (64 - width));
    return type.name().startsWith("U") && signed.signum() < 0
        ? signed.add(BigInteger.ONE.shiftLeft(width))
        : signed;
  }
}
