package dev.lockstep.internal.ml.score;

import dev.lockstep.Device;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A product that starts on the heap, and moves to a device once it has done enough work to be worth
 * the set-up. A task cannot know how many rows are still to come. If the device fails, the heap
 * takes over again, since scoring must also work where a GPU is missing or full.
 */
final class SwitchingProduct implements Product {
  private static final Logger LOG = LoggerFactory.getLogger(SwitchingProduct.class);
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  /**
   * In multiplications. A task's own device takes some milliseconds to set up, and the executor's
   * first takes a second, since it loads CUDA.
   */
  static final long WORK_BEFORE_DEVICE = 1L << 21;

  private static final long WORK_BEFORE_FIRST_DEVICE = 1L << 30;

  /** With fewer multiplications for each value that is copied, the copies cost what they save. */
  private static final int MIN_WORK_PER_COPY = 16;

  private final BatchFunction<?> function;
  private final Supplier<Optional<Device>> devices;
  private final Product heap;
  private @Nullable Product onDevice;
  private boolean mayMove;
  private long work;
  private long deviceRows;

  SwitchingProduct(BatchFunction<?> function, Product heap, Supplier<Optional<Device>> devices) {
    this.function = function;
    this.devices = devices;
    this.heap = heap;
    this.mayMove =
        function.work() >= MIN_WORK_PER_COPY * ((long) function.outputs() + function.features());
  }

  @Override
  public void multiply(double[] rows, int count, double[] products) {
    work += count * function.work();
    if (!multipliedOnDevice(rows, count, products)) {
      heap.multiply(rows, count, products);
    }
  }

  private boolean multipliedOnDevice(double[] rows, int count, double[] products) {
    try {
      if (mayMove
          && work - function.workOfMove()
              > (GpuUse.hasBegun() ? WORK_BEFORE_DEVICE : WORK_BEFORE_FIRST_DEVICE)) {
        mayMove = false;
        onDevice = devices.get().map(function::onDevice).orElse(null);
      }
      if (onDevice == null) {
        return false;
      }
      onDevice.multiply(rows, count, products);
      GpuUse.begin();
      deviceRows += count;
      return true;
    } catch (RuntimeException e) {
      if (!WARNED.getAndSet(true)) {
        LOG.warn(
            "A model scores rows on the CPU, since this task cannot use a GPU: {}", e.toString());
      }
      close();
      return false;
    }
  }

  long deviceRows() {
    return deviceRows;
  }

  @Override
  public void close() {
    if (onDevice != null) {
      onDevice.close();
      onDevice = null;
    }
  }
}
