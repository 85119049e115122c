package dev.lockstep.internal.cpu;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static dev.lockstep.ReduceOp.PRODUCT;
import static dev.lockstep.ReduceOp.SUM;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.OffHeap;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/** Element-wise arithmetic on off-heap memory, with NCCL's results. Not thread safe. */
public final class Reductions {
  private final OffHeap.Window targets = new OffHeap.Window();
  private final OffHeap.Window sources = new OffHeap.Window();

  /** Sets {@code target[i] = op(target[i], source[i])}. */
  public void combine(long target, long source, int bytes, ElementType type, ReduceOp op) {
    Kernel kernel =
        switch (type) {
          case INT8 -> Reductions::bytes;
          case INT32 -> (a, b, how) -> ints(a.asIntBuffer(), b.asIntBuffer(), how);
          case INT64 -> (a, b, how) -> longs(a.asLongBuffer(), b.asLongBuffer(), how);
          case FLOAT32 -> (a, b, how) -> floats(a.asFloatBuffer(), b.asFloatBuffer(), how);
          case FLOAT64 -> (a, b, how) -> doubles(a.asDoubleBuffer(), b.asDoubleBuffer(), how);
        };
    kernel.run(targets.over(target, bytes), sources.over(source, bytes), op);
  }

  /** Gives every NaN the same bits. */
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

  private interface Kernel {
    void run(ByteBuffer target, ByteBuffer source, ReduceOp op);
  }

  private static void bytes(ByteBuffer target, ByteBuffer source, ReduceOp op) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, (byte) whole(target.get(i), source.get(i), op));
    }
  }

  private static void ints(IntBuffer target, IntBuffer source, ReduceOp op) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, (int) whole(target.get(i), source.get(i), op));
    }
  }

  private static void longs(LongBuffer target, LongBuffer source, ReduceOp op) {
    for (int i = 0, n = target.limit(); i < n; i++) {
      target.put(i, whole(target.get(i), source.get(i), op));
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
      case SUM -> a + b;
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
      case SUM -> a + b;
      case PRODUCT -> a * b;
      case MIN -> Double.isNaN(a) ? b : Double.isNaN(b) ? a : Math.min(a, b);
      case MAX -> Double.isNaN(a) ? b : Double.isNaN(b) ? a : Math.max(a, b);
    };
  }
}
