package dev.lockstep.internal.resident;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.internal.buffer.TaskAllocator;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The resident partitions of one rank, for the length of a task. A spilled block is used where it
 * lies, so it behaves as any other. Not thread safe.
 */
public final class TaskShard implements Shard, AutoCloseable {

  private final TaskDevice device;
  private final List<ResidentPartition> partitions;
  private final List<StoredBlock> blocks;
  private final boolean streamed;

  private final List<TaskBuffer> borrowed = new ArrayList<>();
  private @Nullable List<List<ResidentBlock>> batches;
  private final Supplier<PartitionWriter> newWriter;

  /** Holds what {@link #allocate} returned. It is never committed. */
  private @Nullable PartitionWriter scratch;

  private boolean closed;

  private record BlockView(StoredBlock stored, TaskView bytes) implements ResidentBlock {
    @Override
    public int partition() {
      return stored.partition();
    }

    @Override
    public int size() {
      return stored.buffers().size();
    }

    @Override
    public DeviceView buffer(int index) {
      bytes.checkOpen();
      if (index < 0 || index >= size()) {
        throw new IllegalArgumentException(
            "The block has no buffer %d: its loader added %d.".formatted(index, size()));
      }
      MemoryRange place = stored.buffers().get(index);
      return new TaskView(
          bytes.allocation(),
          new MemoryRange(bytes.start() + place.address(), place.type(), place.count()));
    }
  }

  TaskShard(
      TaskDevice device, List<ResidentPartition> partitions, Supplier<PartitionWriter> newWriter) {
    this.newWriter = newWriter;
    this.device = device;
    this.partitions = partitions;
    this.blocks = partitions.stream().flatMap(resident -> resident.blocks().stream()).toList();
    this.streamed = blocks.stream().anyMatch(StoredBlock::spilled);
  }

  @Override
  public long workspaceBytes() {
    return device.workspaceBytes();
  }

  @Override
  public long bytes() {
    return blocks.stream().mapToLong(StoredBlock::bytes).sum();
  }

  @Override
  public boolean isStreamed() {
    return streamed;
  }

  @Override
  public void forEachBatch(Consumer<List<ResidentBlock>> action) {
    checkOpen();
    if (batches == null) {
      batches = cut(streamed ? workspaceBytes() : Long.MAX_VALUE);
    }
    batches.forEach(action);
  }

  @Override
  public DeviceView allocate(ElementType type, long count) {
    checkOpen();
    long unused = TaskAllocator.bytes(type, count);
    if (scratch == null) {
      scratch = newWriter.get();
    }
    return viewOf(scratch.reserve(List.of(new MemoryRange(0, type, count)))).buffer(0);
  }

  /** Releases the partitions, after waiting for the calls that use their blocks. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      List<Runnable> steps = new ArrayList<>();
      borrowed.forEach(view -> steps.add(view::close));
      partitions.forEach(resident -> steps.add(resident::release));
      if (scratch != null) {
        steps.add(scratch::close);
      }
      Cleanup.all(steps);
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The shard has ended. Use it only inside its run.");
    }
  }

  /**
   * Cuts the blocks into batches by size alone. Which blocks were spilled is down to chance, so
   * cutting by that would keep results from repeating.
   */
  private List<List<ResidentBlock>> cut(long limit) {
    List<List<ResidentBlock>> cuts = new ArrayList<>();
    for (int from = 0, to = 0; from < blocks.size(); from = to) {
      long bytes = 0;
      do {
        bytes += blocks.get(to++).bytes();
      } while (to < blocks.size() && bytes + blocks.get(to).bytes() <= limit);
      cuts.add(blocks.subList(from, to).stream().map(this::viewOf).toList());
    }
    return cuts;
  }

  private ResidentBlock viewOf(StoredBlock block) {
    TaskBuffer bytes = block.lendTo(device);
    borrowed.add(bytes);
    return new BlockView(block, bytes);
  }
}
