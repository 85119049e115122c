package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Seeded arrays of every element type, and their reductions by plain Java arithmetic. Integers span
 * their whole range. Reals are quarters up to 2, whose sums and products over 7 ranks are exact in
 * any order.
 */
public final class Samples {
  private Samples() {}

  public static Object of(ElementType type, int count, long seed, int rank) {
    return array(type, numbers(type, count, seed, rank));
  }

  public static Object reduced(ElementType type, int count, long seed, int ranks, ReduceOp op) {
    Number[] result = numbers(type, count, seed, 0);
    for (int rank = 1; rank < ranks; rank++) {
      Number[] next = numbers(type, count, seed, rank);
      for (int i = 0; i < count; i++) {
        if (isReal(type)) {
          result[i] = reduce(result[i].doubleValue(), next[i].doubleValue(), op);
        } else {
          result[i] = reduce(result[i].longValue(), next[i].longValue(), op);
        }
      }
    }
    return array(type, result);
  }

  public static DeviceBuffer upload(Device device, ElementType type, Object array) {
    return switch (type) {
      case INT8 -> device.upload((byte[]) array);
      case INT32 -> device.upload((int[]) array);
      case INT64 -> device.upload((long[]) array);
      case FLOAT32 -> device.upload((float[]) array);
      case FLOAT64 -> device.upload((double[]) array);
    };
  }

  public static Object download(DeviceView view) {
    return switch (view.type()) {
      case INT8 -> view.toByteArray();
      case INT32 -> view.toIntArray();
      case INT64 -> view.toLongArray();
      case FLOAT32 -> view.toFloatArray();
      case FLOAT64 -> view.toDoubleArray();
    };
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

  private static Number[] numbers(ElementType type, int count, long seed, int rank) {
    SplittableRandom random = new SplittableRandom(seed * 1000 + rank);
    Number[] numbers = new Number[count];
    for (int i = 0; i < count; i++) {
      if (isReal(type)) {
        numbers[i] = random.nextInt(1, 9) / (random.nextBoolean() ? 4.0 : -4.0);
      } else {
        numbers[i] = random.nextLong() >> (Long.SIZE - Byte.SIZE * type.bytes());
      }
    }
    return numbers;
  }

  private static Object array(ElementType type, Number[] numbers) {
    int count = numbers.length;
    return switch (type) {
      case INT8 -> {
        byte[] bytes = new byte[count];
        IntStream.range(0, count).forEach(i -> bytes[i] = numbers[i].byteValue());
        yield bytes;
      }
      case INT32 -> Arrays.stream(numbers).mapToInt(Number::intValue).toArray();
      case INT64 -> Arrays.stream(numbers).mapToLong(Number::longValue).toArray();
      case FLOAT32 -> {
        float[] floats = new float[count];
        IntStream.range(0, count).forEach(i -> floats[i] = numbers[i].floatValue());
        yield floats;
      }
      case FLOAT64 -> Arrays.stream(numbers).mapToDouble(Number::doubleValue).toArray();
    };
  }

  private static boolean isReal(ElementType type) {
    return type == FLOAT32 || type == FLOAT64;
  }

  private static double reduce(double a, double b, ReduceOp op) {
    return switch (op) {
      case SUM -> a + b;
      case PRODUCT -> a * b;
      case MIN -> a < b ? a : b;
      case MAX -> a > b ? a : b;
    };
  }

  private static long reduce(long a, long b, ReduceOp op) {
    return switch (op) {
      case SUM -> a + b;
      case PRODUCT -> a * b;
      case MIN -> a < b ? a : b;
      case MAX -> a > b ? a : b;
    };
  }
}
