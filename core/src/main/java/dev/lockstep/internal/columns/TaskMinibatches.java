package dev.lockstep.internal.columns;

import dev.lockstep.Communicator;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.Minibatches;
import dev.lockstep.ReduceOp;
import dev.lockstep.ResidentBlock;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.cpu.CpuStream;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The {@link Minibatches} of a task. It owns the batch's buffers. Not thread safe. */
final class TaskMinibatches implements Minibatches {
  private final TaskDevice device;
  private final ColumnLayout layout;
  private final int size;
  private final long count;
  private final List<TaskBuffer> owned = new ArrayList<>();
  private final List<List<TaskView>> byColumn = new ArrayList<>();
  private final TaskBuffer weights;
  private Runnable gather = () -> {};
  private boolean closed;

  private TaskMinibatches(TaskDevice device, ColumnLayout layout, int size, long count) {
    this.device = device;
    this.layout = layout;
    this.size = size;
    this.count = count;
    this.weights = zeros(ElementType.FLOAT32, size);
  }

  /** All ranks must call it, since they agree on the number of batches. */
  static TaskMinibatches open(
      Communicator comm, List<ResidentBlock> blocks, ColumnLayout layout, int size, long seed) {
    checkSize(size, layout);
    long rows = blocks.stream().mapToLong(layout::rowsOf).sum();
    long[] count = {(rows + size - 1) / size};
    comm.allReduce(count, ReduceOp.MAX);
    TaskMinibatches batches =
        new TaskMinibatches((TaskDevice) comm.device(), layout, size, count[0]);
    try {
      layout.columns().forEach(batches::allocate);
      if (rows > 0) {
        batches.plan(blocks, new BatchOrder(rows, count[0], BatchOrder.keyOf(seed, comm.rank())));
      }
      return batches;
    } catch (RuntimeException e) {
      Cleanup.after(e, batches::close);
      throw e;
    }
  }

  @Override
  public long count() {
    return count;
  }

  @Override
  public void next() {
    checkOpen();
    if (count == 0) {
      throw new IllegalStateException("There is no batch, since no rank has a row. Check count().");
    }
    gather.run();
  }

  @Override
  public Matrix matrix(String column) {
    checkOpen();
    int index = layout.indexOf(column);
    return layout.columns().get(index).matrixOf(byColumn.get(index), size);
  }

  @Override
  public Matrix weights() {
    checkOpen();
    return weights.asMatrix(size, 1);
  }

  /** It waits for the last copy, since the blocks that this reads may be freed next. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      List<Runnable> steps = new ArrayList<>();
      for (TaskBuffer buffer : owned) {
        steps.add(buffer::close);
        steps.add(() -> device.context().waiter().awaitRelease(buffer.allocation().lastUse()));
      }
      Cleanup.all(steps);
    }
  }

  boolean isClosed() {
    return closed;
  }

  private static void checkSize(int size, ColumnLayout layout) {
    int longest = layout.columns().stream().mapToInt(StoredColumn::longestRow).reduce(1, Math::max);
    int most = Integer.MAX_VALUE / longest;
    if (size < 1 || size > most) {
      throw new IllegalArgumentException(
          "A minibatch cannot have %d rows: its size must be from 1 to %d.".formatted(size, most));
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException(
          "The minibatches are closed. Use them only before close(), and inside their run.");
    }
  }

  private void allocate(StoredColumn column) {
    long entries = (long) size * (column.sparse() ? column.longestRow() : column.width());
    TaskView values = zeros(column.type(), entries);
    byColumn.add(
        column.sparse()
            ? List.of(
                values, zeros(ElementType.INT32, size + 1L), zeros(ElementType.INT32, entries))
            : List.of(values));
  }

  private void plan(List<ResidentBlock> blocks, BatchOrder order) {
    long[] firstRows = new long[blocks.size()];
    for (int i = 1; i < firstRows.length; i++) {
      firstRows[i] = firstRows[i - 1] + layout.rowsOf(blocks.get(i - 1));
    }
    List<BatchPlan.Column> columns =
        IntStream.range(0, byColumn.size())
            .mapToObj(
                i ->
                    new BatchPlan.Column(
                        layout.columns().get(i), sources(blocks, i), byColumn.get(i)))
            .toList();
    BatchPlan plan = new BatchPlan(order, size, firstRows, weights, columns);
    gather =
        device.context().main().backendStream() instanceof CpuStream
            ? new CpuGather(device, plan, blocks)
            : new GpuGather(device, plan, this::zeros);
  }

  private long[] sources(List<ResidentBlock> blocks, int column) {
    return blocks.stream()
        .flatMap(block -> layout.buffersOf(block, column).stream())
        .mapToLong(buffer -> device.own(buffer).start())
        .toArray();
  }

  private TaskBuffer zeros(ElementType type, long elements) {
    TaskBuffer buffer = device.allocator().reserve(type, elements);
    owned.add(buffer);
    return device.zeroed(buffer);
  }
}
