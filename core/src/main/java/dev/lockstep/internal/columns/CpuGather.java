package dev.lockstep.internal.columns;

import dev.lockstep.ResidentBlock;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.cpu.CpuStream;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.util.OffHeap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Queues the copy of the next minibatch on the CPU backend. */
final class CpuGather implements Runnable {
  private final TaskDevice device;
  private final BatchPlan plan;
  private final List<TaskView> used = new ArrayList<>();

  /** Only the stream's operations use it, so that a graph's replay moves it on too. */
  private long step;

  CpuGather(TaskDevice device, BatchPlan plan, List<ResidentBlock> blocks) {
    this.device = device;
    this.plan = plan;
    used.add(plan.weights());
    plan.columns().forEach(column -> used.addAll(column.targets()));
    // A mapping writes to a block in place, so it must wait for the copy.
    blocks.forEach(block -> used.add(device.own(block.buffer(0).view(0, 0))));
  }

  @Override
  public void run() {
    TrackedStream.Point unused =
        device.lockAndEnqueue(
            device.context().main(),
            used,
            "minibatch",
            stream -> ((CpuStream) stream).submit(this::copyBatch));
  }

  private void copyBatch() {
    int[] blocks = new int[plan.size()];
    long[] rows = new long[plan.size()];
    for (int slot = 0; slot < rows.length; slot++) {
      long row = plan.order().row(step, slot);
      int found = Arrays.binarySearch(plan.firstRows(), row);
      blocks[slot] = found >= 0 ? found : -found - 2;
      rows[slot] = row - plan.firstRows()[blocks[slot]];
    }
    for (BatchPlan.Column column : plan.columns()) {
      if (column.form().sparse()) {
        copySparse(column, blocks, rows);
      } else {
        copyDense(column, blocks, rows);
      }
    }
    float[] weights = new float[plan.size()];
    Arrays.fill(weights, 0, plan.order().realRows(step), 1);
    OffHeap.fromArray(plan.weights().start(), weights, 0, plan.weights().bytes());
    step++;
  }

  private static void copyDense(BatchPlan.Column column, int[] blocks, long[] rows) {
    long rowBytes = (long) column.form().width() * column.form().type().bytes();
    long target = column.targets().get(0).start();
    for (int slot = 0; slot < rows.length; slot++) {
      long source = column.sources()[blocks[slot]] + rows[slot] * rowBytes;
      OffHeap.copy(target + slot * rowBytes, source, rowBytes);
    }
  }

  private static void copySparse(BatchPlan.Column column, int[] blocks, long[] rows) {
    long valueBytes = column.form().type().bytes();
    long indexBytes = Integer.BYTES;
    long[] sources = column.sources();
    List<TaskView> targets = column.targets();
    int[] starts = new int[rows.length + 1];
    int[] range = new int[2];
    for (int slot = 0; slot < rows.length; slot++) {
      int at = 3 * blocks[slot];
      OffHeap.toArray(range, 0, sources[at + 1] + rows[slot] * indexBytes, 2 * indexBytes);
      int length = range[1] - range[0];
      OffHeap.copy(
          targets.get(0).start() + starts[slot] * valueBytes,
          sources[at] + range[0] * valueBytes,
          length * valueBytes);
      OffHeap.copy(
          targets.get(2).start() + starts[slot] * indexBytes,
          sources[at + 2] + range[0] * indexBytes,
          length * indexBytes);
      starts[slot + 1] = starts[slot] + length;
    }
    OffHeap.fromArray(targets.get(1).start(), starts, 0, targets.get(1).bytes());
  }
}
