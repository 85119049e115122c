package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.ops.Loss;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjIntConsumer;

/** A fit's kernels and scratch buffers on a GPU. Not thread safe. */
public final class GpuResources implements AutoCloseable {
  /** Up to this many rows, one step adds a matrix's columns. */
  private static final int ROWS_PER_SLICE = 64;

  private static final int MAX_SLICES = 256;

  private final Device device;
  private final Map<String, Kernel> kernels = new HashMap<>();
  private final Map<Map.Entry<String, Loss>, Kernel> lossKernels = new HashMap<>();
  private final Map<Map.Entry<String, ElementType>, DeviceBuffer> buffers = new HashMap<>();

  public GpuResources(Device device) {
    this.device = device;
  }

  Device device() {
    return device;
  }

  Kernel kernel(String name) {
    return kernels.computeIfAbsent(name, unused -> device.compile(KernelNames.SOURCE, name));
  }

  /** Returns a kernel that calls a loss. */
  Kernel kernel(String name, Loss loss) {
    return lossKernels.computeIfAbsent(
        Map.entry(name, loss), unused -> device.compile(KernelNames.sourceWith(loss), name));
  }

  /** Returns a kernel whose thread blocks take a warp of columns of a slice of the rows. */
  Kernel bySlice(String name, int columns, int slices) {
    return kernel(name)
        .block(device.warpSize(), 8, 1)
        .grid((columns - 1) / device.warpSize() + 1, slices, 1);
  }

  /**
   * Returns elements that start as zeros, and keep what was left in them unless they have to grow.
   */
  public DeviceView scratch(String name, ElementType real, long count) {
    Map.Entry<String, ElementType> key = Map.entry(name, real);
    DeviceBuffer buffer = buffers.get(key);
    if (buffer == null || buffer.count() < count) {
      if (buffer != null) {
        buffers.remove(key).close();
      }
      buffer = device.allocate(real, count);
      buffers.put(key, buffer);
    }
    return buffer.view(0, count);
  }

  public DeviceView scratch(String name, long count) {
    return scratch(name, ElementType.FLOAT64, count);
  }

  /** Returns a copy of doubles as floats, in the scratch buffer of this name. */
  DeviceView toFloats(String name, DeviceView doubles) {
    DeviceView floats = scratch(name, ElementType.FLOAT32, doubles.count());
    if (floats.count() > 0) {
      Work unused =
          kernel(KernelNames.TO_FLOATS)
              .threads(floats.count())
              .launch(doubles, floats.count(), floats);
    }
    return floats;
  }

  DeviceView upload(String name, double[] values) {
    DeviceView view = scratch(name, values.length);
    view.copyFrom(values);
    return view;
  }

  /** Adds each column of a row-major matrix to its element of {@code totals}, in a fixed order. */
  void addColumns(DeviceView matrix, int rows, DeviceView totals) {
    int columns = (int) totals.count();
    int slices = Math.min(MAX_SLICES, (rows - 1) / ROWS_PER_SLICE + 1);
    DeviceView last = matrix;
    if (slices > 1) {
      last = scratch("slices", (long) slices * columns);
      Work unused =
          bySlice(KernelNames.addColumns(matrix.type()), columns, slices)
              .launch(matrix, rows, columns, false, last);
    }
    Work unused =
        bySlice(KernelNames.addColumns(last.type()), columns, 1)
            .launch(last, slices > 1 ? slices : rows, columns, true, totals);
  }

  /**
   * Adds a product of matrices of this type to doubles. The step writes it to a view of that type,
   * after multiplying what is there by the factor.
   */
  void addProduct(
      String name, ElementType real, DeviceView totals, ObjIntConsumer<DeviceView> step) {
    if (real == totals.type()) {
      step.accept(totals, 1);
    } else {
      DeviceView product = scratch(name, real, totals.count());
      step.accept(product, 0);
      addColumns(product, 1, totals);
    }
  }

  @Override
  public void close() {
    buffers.values().forEach(DeviceBuffer::close);
  }
}
