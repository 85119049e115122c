package dev.lockstep.internal.cli;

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

import dev.lockstep.DeviceView;
import dev.lockstep.ReduceOp;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import java.util.function.LongToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A rank's input and the result that it must get. Values are whole numbers up to 8, which every
 * type holds, and only two ranks add to each element, so no number of ranks can overflow it.
 *
 * @param count of one rank's part
 */
record TestData(Sweep sweep, int rank, int size, long count) {
  private static final int PIECE = 1 << 20;
  private static final int NEVER_A_RESULT = 96;

  void prepare(DeviceView input, DeviceView output) {
    fill(output, index -> NEVER_A_RESULT);
    fill(input, index -> input(rank, index));
  }

  long countWrong(DeviceView output) {
    Collective collective = sweep.collective();
    if (rank != sweep.root()
        && (collective == Collective.REDUCE || collective == Collective.GATHER)) {
      return 0;
    }
    double tolerance =
        isAverage() && isReal() ? Math.scalb(1.0, -Math.min(20, 3 * sweep.type().bytes() - 1)) : 0;
    long wrong = 0;
    for (long from = 0; from < output.count(); from += PIECE) {
      IntToDoubleFunction actual = read(output.view(from, Math.min(PIECE, output.count() - from)));
      for (int i = 0; i < Math.min(PIECE, output.count() - from); i++) {
        double expected = expected(from + i);
        wrong += Math.abs(actual.applyAsDouble(i) - expected) <= tolerance * expected ? 0 : 1;
      }
    }
    return wrong;
  }

  private double expected(long index) {
    return switch (sweep.collective()) {
      case ALL_REDUCE, REDUCE -> reduced(index);
      case REDUCE_SCATTER -> reduced(rank * count + index);
      case BROADCAST -> input(sweep.root(), index);
      case ALL_GATHER, GATHER -> input((int) (index / count), index % count);
      case ALLTOALL -> input((int) (index / count), rank * count + index % count);
      case SCATTER -> input(sweep.root(), rank * count + index);
      case SENDRECV -> input((rank + size - 1) % size, index);
    };
  }

  private int input(int owner, long index) {
    int hash = (int) (((index * 31 + owner) * 0x9e3779b97f4a7c15L) >>> 61);
    if (!sweep.collective().reduces()) {
      return hash + 1;
    }
    if (owner == index % size || owner == (index + 1) % size) {
      // Or an average of integers would be 0, right or wrong.
      return (hash % 2 + 1) * (isAverage() && !isReal() ? Math.min(size, 30) : 1);
    }
    return sweep.op() == ReduceOp.MIN ? 8 : sweep.op() == ReduceOp.PRODUCT ? 1 : 0;
  }

  private double reduced(long index) {
    int a = input((int) (index % size), index);
    if (size == 1) {
      return a;
    }
    int b = input((int) ((index + 1) % size), index);
    double average = (double) (a + b) / size;
    return switch (sweep.op()) {
      case SUM -> a + b;
      case PRODUCT -> a * b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
      case AVERAGE -> isReal() ? average : Math.floor(average);
    };
  }

  private boolean isAverage() {
    return sweep.collective().reduces() && sweep.op() == ReduceOp.AVERAGE;
  }

  private boolean isReal() {
    return sweep.type().name().contains("FLOAT");
  }

  private static void fill(DeviceView view, LongToIntFunction value) {
    for (long from = 0; from < view.count(); from += PIECE) {
      DeviceView piece = view.view(from, Math.min(PIECE, view.count() - from));
      write(piece, LongStream.range(from, from + piece.count()).mapToInt(value).toArray());
    }
  }

  private static void write(DeviceView view, int[] values) {
    switch (view.type()) {
      case INT8, UINT8 -> {
        byte[] bytes = new byte[values.length];
        IntStream.range(0, bytes.length).forEach(i -> bytes[i] = (byte) values[i]);
        view.copyFrom(bytes);
      }
      case INT32, UINT32 -> view.copyFrom(values);
      case INT64, UINT64 -> view.copyFrom(Arrays.stream(values).asLongStream().toArray());
      case FLOAT64 -> view.copyFrom(Arrays.stream(values).asDoubleStream().toArray());
      case FLOAT32, FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 -> {
        float[] floats = new float[values.length];
        IntStream.range(0, floats.length).forEach(i -> floats[i] = values[i]);
        view.copyFrom(floats);
      }
    }
  }

  private static IntToDoubleFunction read(DeviceView view) {
    Object array =
        switch (view.type()) {
          case INT8, UINT8 -> view.toByteArray();
          case INT32, UINT32 -> view.toIntArray();
          case INT64, UINT64 -> view.toLongArray();
          case FLOAT64 -> view.toDoubleArray();
          case FLOAT32, FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 -> view.toFloatArray();
        };
    return array instanceof float[] floats
        ? index -> floats[index]
        : index -> Array.getDouble(array, index);
  }
}
