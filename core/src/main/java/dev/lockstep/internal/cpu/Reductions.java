package dev.lockstep.internal.cpu;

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
import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.SmallFloat;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/**
 * Element-wise arithmetic on off-heap memory, with NCCL's results. A reduction loads each rank's
 * input, combines them, and finishes the result. Not thread safe.
 */
public final class Reductions {
  private static final int SLICE_BYTES = 1 << 30;

  private final OffHeap.BufferView targets = new OffHeap.BufferView();
  private final OffHeap.BufferView sources = new OffHeap.BufferView();

  /** Copies an input. An average of small reals divides first, since their sum may not fit. */
  public void load(long target, long input, long bytes, ElementType type, ReduceOp op, int ranks) {
    if (target != input) {
      OffHeap.copy(target, input, bytes);
    }
    if (op == ReduceOp.AVERAGE && SmallFloat.of(type) != null) {
      divide(target, bytes, type, ranks);
    }
  }

  /** Sets {@code target[i] = op(target[i], source[i])}. */
  public void combine(long target, long source, int bytes, ElementType type, ReduceOp op) {
    ByteBuffer a = targets.over(target, bytes);
    ByteBuffer b = sources.over(source, bytes);
    ReduceOp how = op == ReduceOp.AVERAGE ? ReduceOp.SUM : op;
    switch (type) {
      case INT8, UINT8 -> bytes(a, b, how, type == ElementType.UINT8 ? 0xff : -1);
      case INT32, UINT32 ->
          ints(
              a.asIntBuffer(), b.asIntBuffer(), how, type == ElementType.UINT32 ? 0xffffffffL : -1);
      case INT64, UINT64 ->
          longs(a.asLongBuffer(), b.asLongBuffer(), how, type == ElementType.UINT64);
      case FLOAT32 -> floats(a.asFloatBuffer(), b.asFloatBuffer(), how);
      case FLOAT64 -> doubles(a.asDoubleBuffer(), b.asDoubleBuffer(), how);
      case FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 -> {
        SmallFloat format = requireNonNull(SmallFloat.of(type));
        for (int at = 0; at < bytes; at += type.bytes()) {
          double result =
              real(format.decode(small(a, at, type)), format.decode(small(b, at, type)), how);
          putSmall(a, at, type, format.encode(result));
        }
      }
    }
  }

  public void finish(long address, long bytes, ElementType type, ReduceOp op, int ranks) {
    if (op == ReduceOp.AVERAGE && SmallFloat.of(type) == null) {
      divide(address, bytes, type, ranks);
    }
  }

  /** Gives every NaN the same bits, which the small reals' already have. */
  public void unifyNans(long address, int bytes, ElementType type) {
    ByteBuffer data = targets.over(address, bytes);
    if (type == ElementType.FLOAT32) {
      FloatBuffer floats = data.asFloatBuffer();
      for (int i = 0; i < floats.limit(); i++) {
        if (Float.isNaN(floats.get(i))) {
          floats.put(i, Float.NaN);
        }
      }
    } else if (type == ElementType.FLOAT64) {
      DoubleBuffer doubles = data.asDoubleBuffer();
      for (int i = 0; i < doubles.limit(); i++) {
        if (Double.isNaN(doubles.get(i))) {
          doubles.put(i, Double.NaN);
        }
      }
    }
  }

  private void divide(long address, long bytes, ElementType type, int by) {
    SmallFloat format = SmallFloat.of(type);
    for (long done = 0; done < bytes; done += SLICE_BYTES) {
      ByteBuffer data = targets.over(address + done, (int) Math.min(SLICE_BYTES, bytes - done));
      for (int at = 0, end = data.limit(); at < end; at += type.bytes()) {
        switch (type) {
          case INT8 -> data.put(at, (byte) (data.get(at) / by));
          case UINT8 -> data.put(at, (byte) (Byte.toUnsignedInt(data.get(at)) / by));
          case INT32 -> data.putInt(at, data.getInt(at) / by);
          case UINT32 -> data.putInt(at, Integer.divideUnsigned(data.getInt(at), by));
          case INT64 -> data.putLong(at, data.getLong(at) / by);
          case UINT64 -> data.putLong(at, Long.divideUnsigned(data.getLong(at), by));
          case FLOAT32 -> data.putFloat(at, data.getFloat(at) / by);
          case FLOAT64 -> data.putDouble(at, data.getDouble(at) / by);
          case FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 -> {
            double value = requireNonNull(format).decode(small(data, at, type));
            putSmall(data, at, type, format.encode(value / by));
          }
        }
      }
    }
  }

  private static int small(ByteBuffer data, int at, ElementType type) {
    return type.bytes() == 1 ? data.get(at) : data.getShort(at);
  }

  private static void putSmall(ByteBuffer data, int at, ElementType type, int bits) {
    if (type.bytes() == 1) {
      data.put(at, (byte) bits);
    } else {
      data.putShort(at, (short) bits);
    }
  }

  private static void bytes(ByteBuffer target, ByteBuffer source, ReduceOp op, int mask) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, (byte) whole(target.get(i) & mask, source.get(i) & mask, op));
    }
  }

  private static void ints(IntBuffer target, IntBuffer source, ReduceOp op, long mask) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, (int) whole(target.get(i) & mask, source.get(i) & mask, op));
    }
  }

  /** With the top bit flipped, a signed comparison orders unsigned values. */
  private static void longs(LongBuffer target, LongBuffer source, ReduceOp op, boolean unsigned) {
    long flip = unsigned && (op == ReduceOp.MIN || op == ReduceOp.MAX) ? Long.MIN_VALUE : 0;
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, whole(target.get(i) ^ flip, source.get(i) ^ flip, op) ^ flip);
    }
  }

  /** A double holds the exact product of two floats, so rounding it once gives float's result. */
  private static void floats(FloatBuffer target, FloatBuffer source, ReduceOp op) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      float a = target.get(i);
      float b = source.get(i);
      target.put(i, op == ReduceOp.SUM ? a + b : (float) real(a, b, op));
    }
  }

  private static void doubles(DoubleBuffer target, DoubleBuffer source, ReduceOp op) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, real(target.get(i), source.get(i), op));
    }
  }

  /** The sum comes before the switch, whose table look-up the JIT cannot move out of a loop. */
  private static long whole(long a, long b, ReduceOp op) {
    if (op == ReduceOp.SUM) {
      return a + b;
    }
    return switch (op) {
      case SUM, AVERAGE -> a + b;
      case PRODUCT -> a * b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
    };
  }

  private static double real(double a, double b, ReduceOp op) {
    if (op == ReduceOp.SUM) {
      return a + b;
    }
    return switch (op) {
      case SUM, AVERAGE -> a + b;
      case PRODUCT -> a * b;
      case MIN -> Double.isNaN(a) ? b : Double.isNaN(b) ? a : Math.min(a, b);
      case MAX -> Double.isNaN(a) ? b : Double.isNaN(b) ? a : Math.max(a, b);
    };
  }
}
