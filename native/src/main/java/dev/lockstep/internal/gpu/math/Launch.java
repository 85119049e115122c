package dev.lockstep.internal.gpu.math;

import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Sparse;
import java.util.List;

/** A launch of one of this package's kernels, whose arguments are added in order. */
final class Launch {
  static final int THREADS = 256;
  private static final int ITEMS = 4;

  /** CUDA reads only as many as the kernel has. */
  private static final int MOST_ARGUMENTS = 256;

  private final DeviceFunction kernel;
  private final Shape shape;
  private final long[] arguments;
  private int count;

  Launch(DeviceFunction kernel, Extent grid, Extent block) {
    this.kernel = kernel;
    this.shape = new Shape(grid, block, 0);
    kernel.check(shape);
    this.arguments = new long[kernel.parameterBytes().map(List::size).orElse(MOST_ARGUMENTS)];
  }

  /** Returns a launch of at least this many threads. */
  static Launch of(DeviceFunction kernel, long threads) {
    return new Launch(
        kernel,
        new Extent(Math.toIntExact(divideUp(threads, THREADS)), 1, 1),
        new Extent(THREADS, 1, 1));
  }

  /** Returns a launch of a kernel that calls {@code setElements} on this matrix. */
  static Launch over(DeviceFunction kernel, Dense target) {
    return of(kernel, divideUp((long) target.rows() * target.columns(), ITEMS));
  }

  static long divideUp(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }

  /** Returns the first power of two that covers a length, or else {@code most}. */
  static int lanesFor(long length, int most) {
    return length >= most ? most : Integer.highestOneBit(2 * (int) Math.max(1, length) - 1);
  }

  Launch whole(long... values) {
    System.arraycopy(values, 0, arguments, count, values.length);
    count += values.length;
    return this;
  }

  Launch flag(boolean value) {
    return whole(value ? 1 : 0);
  }

  Launch real(double value) {
    return whole(Double.doubleToRawLongBits(value));
  }

  Launch dense(Dense matrix) {
    return whole(matrix.address(), matrix.rowBytes(), matrix.columnBytes());
  }

  Launch sparse(Sparse matrix) {
    return whole(
        matrix.values(),
        matrix.columnIndices(),
        matrix.rowStarts(),
        matrix.entries(),
        matrix.rows(),
        matrix.columns());
  }

  void on(BackendStream stream) {
    kernel.launch(stream, shape, arguments);
  }
}
