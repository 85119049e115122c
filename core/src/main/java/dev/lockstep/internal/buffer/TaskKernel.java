package dev.lockstep.internal.buffer;

import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import dev.lockstep.internal.spi.KernelSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Kernel} of a task: a loaded function with the stream and the shape of its launches.
 *
 * @param threads if not negative, the number of threads from which the grid is computed
 */
record TaskKernel(
    TaskDevice device,
    String name,
    DeviceFunction function,
    TrackedStream stream,
    Shape shape,
    long threads)
    implements Kernel {
  private static final Shape DEFAULT_SHAPE =
      new Shape(new Extent(1, 1, 1), new Extent(256, 1, 1), 0);

  static Kernel compile(TaskDevice device, KernelSource source) {
    return new TaskKernel(
        device, source.name(), device.kernel(source), device.context().main(), DEFAULT_SHAPE, -1);
  }

  @Override
  public Kernel threads(long count) {
    if (count < 0) {
      throw new IllegalArgumentException(
          "The kernel %s cannot have %d threads.".formatted(name, count));
    }
    return with(shape, count);
  }

  @Override
  public Kernel grid(int x, int y, int z) {
    return with(new Shape(extent("grid", x, y, z), shape.block(), shape.sharedBytes()), -1);
  }

  @Override
  public Kernel block(int x, int y, int z) {
    return with(new Shape(shape.grid(), extent("block", x, y, z), shape.sharedBytes()), threads);
  }

  @Override
  public Kernel sharedMemory(int bytes) {
    return with(new Shape(shape.grid(), shape.block(), bytes), threads);
  }

  @Override
  public Kernel onStream(DeviceStream stream) {
    return new TaskKernel(device, name, function, device.streams().tracked(stream), shape, threads);
  }

  @Override
  public Work launch(Object... arguments) {
    List<Integer> sizes = function.parameterBytes().orElseGet(() -> sizesOf(arguments));
    if (arguments.length != sizes.size()) {
      throw new IllegalArgumentException(
          "The kernel %s has %d parameter(s), but got %d argument(s)."
              .formatted(name, sizes.size(), arguments.length));
    }
    List<TaskView> views = new ArrayList<>();
    long[] words = new long[arguments.length];
    for (int i = 0; i < words.length; i++) {
      Object argument = arguments[i];
      if (argument instanceof DeviceView view) {
        views.add(device.own(view));
        argument = device.own(view).start();
      }
      words[i] = word(argument, i, sizes.get(i));
    }
    Shape actual = threads < 0 ? shape : new Shape(row(), shape.block(), shape.sharedBytes());
    function.check(actual);
    TrackedStream.Point point =
        device.lockAndEnqueue(
            stream,
            views,
            this,
            backendStream -> {
              if (threads != 0) {
                function.launch(backendStream, actual, words);
              }
            });
    return new TaskWork(device).launched(point, this);
  }

  @Override
  public String toString() {
    return "the kernel " + name;
  }

  private Kernel with(Shape changed, long count) {
    return new TaskKernel(device, name, function, stream, changed, count);
  }

  private Extent row() {
    long blocks = (Math.max(threads, 1) - 1) / shape.block().x() + 1;
    if (blocks > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "%d threads need more blocks than a grid holds. Loop inside the kernel %s."
              .formatted(threads, name));
    }
    return new Extent((int) blocks, 1, 1);
  }

  private Extent extent(String what, int x, int y, int z) {
    Extent extent = new Extent(x, y, z);
    if (x < 1 || y < 1 || z < 1) {
      throw new IllegalArgumentException(
          "The %s of the kernel %s is %s, but each extent must be at least 1."
              .formatted(what, name, extent));
    }
    return extent;
  }

  private long word(@Nullable Object argument, int index, int parameterBytes) {
    if (parameterBytes != bytesOf(argument)) {
      throw new IllegalArgumentException(
          "Parameter %d of the kernel %s has %d bytes, but its argument is %s. Pass a DeviceView for a pointer, or the Java primitive of that size."
              .formatted(
                  index + 1,
                  name,
                  parameterBytes,
                  argument == null
                      ? "null"
                      : "of the type " + argument.getClass().getSimpleName()));
    }
    if (argument instanceof Double real) {
      return Double.doubleToRawLongBits(real);
    }
    if (argument instanceof Float real) {
      return Float.floatToRawIntBits(real);
    }
    return argument instanceof Number whole
        ? whole.longValue()
        : Boolean.TRUE.equals(argument) ? 1 : 0;
  }

  /** Returns the sizes that these arguments imply. One of no valid type then fails its check. */
  private static List<Integer> sizesOf(Object[] arguments) {
    return Arrays.stream(arguments)
        .map(argument -> bytesOf(argument) < 0 ? Long.BYTES : bytesOf(argument))
        .toList();
  }

  private static int bytesOf(@Nullable Object argument) {
    if (argument instanceof Long || argument instanceof Double) {
      return 8;
    }
    if (argument instanceof Integer || argument instanceof Float) {
      return 4;
    }
    if (argument instanceof Short) {
      return 2;
    }
    return argument instanceof Byte || argument instanceof Boolean ? 1 : -1;
  }
}
