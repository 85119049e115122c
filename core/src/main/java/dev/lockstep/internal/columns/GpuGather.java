package dev.lockstep.internal.columns;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.util.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Queues the copy of the next minibatch on a GPU. The launches are the same each time, since the
 * step is counted on the device, so a graph can replay them.
 */
final class GpuGather implements Runnable {
  private static final String SOURCE = Resources.text(GpuGather.class, "columns.cu");

  // As in that source.
  private static final int BLOCK_THREADS = 256;
  private static final long ROW_THREADS = 32;

  private final Device device;
  private final BiFunction<ElementType, Long, DeviceView> zeros;
  private final int size;

  /** For each slot of the batch, a block and a row in that. */
  private final DeviceView picks;

  private final List<Runnable> launches = new ArrayList<>();

  /** {@code zeros} returns a buffer that its caller need not close. */
  GpuGather(Device device, BatchPlan plan, BiFunction<ElementType, Long, DeviceView> zeros) {
    this.device = device;
    this.zeros = zeros;
    this.size = plan.size();
    this.picks = zeros.apply(ElementType.INT32, 2L * size);
    BatchOrder order = plan.order();
    add(
        "pickRows",
        BLOCK_THREADS,
        zeros.apply(ElementType.INT64, 1L),
        order.rows(),
        order.count(),
        order.key(),
        order.halfBits(),
        upload(plan.firstRows()),
        plan.firstRows().length,
        size,
        picks,
        plan.weights());
    plan.columns().forEach(this::addCopy);
  }

  @Override
  public void run() {
    launches.forEach(Runnable::run);
  }

  private void addCopy(BatchPlan.Column column) {
    DeviceView sources = upload(column.sources());
    List<TaskView> targets = column.targets();
    int words = column.form().type().bytes() / Integer.BYTES;
    if (column.form().sparse()) {
      add("countEntries", BLOCK_THREADS, picks, size, sources, targets.get(1));
      add(
          "copySparse",
          size * ROW_THREADS,
          picks,
          size,
          sources,
          words,
          targets.get(0),
          targets.get(1),
          targets.get(2));
    } else {
      long rowWords = (long) words * column.form().width();
      add("copyDense", size * rowWords, picks, size, sources, rowWords, targets.get(0));
    }
  }

  private void add(String name, long threads, Object... arguments) {
    Kernel kernel = device.compile(SOURCE, name).block(BLOCK_THREADS, 1, 1).threads(threads);
    launches.add(
        () -> {
          Work unused = kernel.launch(arguments);
        });
  }

  private DeviceView upload(long[] values) {
    DeviceView view = zeros.apply(ElementType.INT64, (long) values.length);
    view.copyFrom(values);
    return view;
  }
}
