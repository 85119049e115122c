package dev.lockstep.internal.columns;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.Minibatches;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A shard whose blocks a {@link ColumnWriter} wrote, for the length of a task. Not thread safe. */
public final class ColumnShard implements Shard, AutoCloseable {
  private final Communicator comm;
  private final Shard stored;
  private final ColumnLayout layout;
  private final List<TaskMinibatches> minibatches = new ArrayList<>();

  private record Block(ResidentBlock stored, ColumnLayout layout) implements ResidentBlock {
    @Override
    public int partition() {
      return stored.partition();
    }

    @Override
    public int size() {
      return stored.size();
    }

    @Override
    public DeviceView buffer(int index) {
      return stored.buffer(index);
    }

    @Override
    public int rows() {
      return layout.rowsOf(stored);
    }

    @Override
    public Matrix matrix(String column) {
      int index = layout.indexOf(column);
      return layout.columns().get(index).matrixOf(layout.buffersOf(stored, index), rows());
    }
  }

  /** The caller must close it before it closes {@code stored}. */
  public ColumnShard(Communicator comm, Shard stored, ColumnLayout layout) {
    this.comm = comm;
    this.stored = stored;
    this.layout = layout;
  }

  @Override
  public long bytes() {
    return stored.bytes();
  }

  @Override
  public boolean isStreamed() {
    return stored.isStreamed();
  }

  @Override
  public long workspaceBytes() {
    return stored.workspaceBytes();
  }

  @Override
  public DeviceView allocate(ElementType type, long count) {
    return stored.allocate(type, count);
  }

  @Override
  public void forEachBatch(Consumer<List<ResidentBlock>> action) {
    stored.forEachBatch(
        batch ->
            action.accept(
                batch.stream().<ResidentBlock>map(block -> new Block(block, layout)).toList()));
  }

  @Override
  public long rows() {
    return blocks().stream().mapToLong(ResidentBlock::rows).sum();
  }

  @Override
  public int width(String column) {
    return layout.columns().get(layout.indexOf(column)).width();
  }

  @Override
  public Minibatches minibatches(int size, long seed) {
    TaskMinibatches batches = TaskMinibatches.open(comm, blocks(), layout, size, seed);
    minibatches.removeIf(TaskMinibatches::isClosed);
    minibatches.add(batches);
    return batches;
  }

  @Override
  public void close() {
    Cleanup.all(minibatches.stream().<Runnable>map(batches -> batches::close).toList());
  }
}
