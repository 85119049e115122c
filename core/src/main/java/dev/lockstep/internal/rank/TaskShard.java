package dev.lockstep.internal.rank;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.internal.Cleanup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Parcels as one task sees them. Not thread safe. */
public final class TaskShard implements Shard, AutoCloseable {
  private static final long MAX_BATCH_BYTES = 256 << 20;

  private final TaskDevice device;
  private final List<Parcel> parcels;
  private final List<StoredBlock> blocks;
  private final boolean streamed;

  /** The blocks that stay on the device, once they have been asked for. */
  private final IdentityHashMap<StoredBlock, OwnedView> borrowed = new IdentityHashMap<>();

  private @Nullable List<ResidentBlock> onlyBatch;
  private boolean closed;

  private record Shown(StoredBlock stored, View bytes) implements ResidentBlock {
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
      Block place = stored.buffers().get(index);
      return new View(
          bytes.allocation(),
          new Block(bytes.start() + place.address(), place.type(), place.count()));
    }
  }

  TaskShard(TaskDevice device, List<Parcel> parcels) {
    this.device = device;
    this.parcels = parcels;
    this.blocks = parcels.stream().flatMap(parcel -> parcel.blocks().stream()).toList();
    this.streamed = blocks.stream().anyMatch(StoredBlock::spilled);
  }

  /** Returns the size that one batch, or one scratch buffer of a pass over it, should keep to. */
  public long workspaceBytes() {
    return Math.min(MAX_BATCH_BYTES, device.session().memory().cap() / 32);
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
    if (closed) {
      throw new IllegalStateException("The shard has ended. Use it only inside its run.");
    }
    if (streamed) {
      stream(action);
    } else if (!blocks.isEmpty()) {
      if (onlyBatch == null) {
        onlyBatch = blocks.stream().map(this::show).toList();
      }
      action.accept(onlyBatch);
    }
  }

  /** Waits for the calls on its blocks. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      List<Runnable> steps = new ArrayList<>();
      borrowed.values().forEach(view -> steps.add(view::close));
      parcels.forEach(parcel -> steps.add(parcel::release));
      Cleanup.all(steps);
    }
  }

  /** Which blocks were spilled is down to chance, so the cuts ignore that, and results repeat. */
  private void stream(Consumer<List<ResidentBlock>> action) {
    long limit = workspaceBytes();
    for (int from = 0, to = 0; from < blocks.size(); from = to) {
      long bytes = 0;
      do {
        bytes += blocks.get(to++).bytes();
      } while (to < blocks.size() && bytes + blocks.get(to).bytes() <= limit);
      streamBatch(blocks.subList(from, to), action);
    }
  }

  private void streamBatch(List<StoredBlock> part, Consumer<List<ResidentBlock>> action) {
    long bytes = part.stream().filter(StoredBlock::spilled).mapToLong(StoredBlock::bytes).sum();
    try (OwnedView workspace = device.buffers().reserve(ElementType.INT8, bytes)) {
      List<ResidentBlock> batch = new ArrayList<>();
      long used = 0;
      for (StoredBlock block : part) {
        if (block.spilled()) {
          View copy = device.own(workspace.view(used, block.bytes()));
          device.staging().upload(block.address(), copy);
          batch.add(new Shown(block, copy));
          used += block.bytes();
        } else {
          batch.add(show(block));
        }
      }
      action.accept(Collections.unmodifiableList(batch));
    }
  }

  private ResidentBlock show(StoredBlock block) {
    return new Shown(
        block, borrowed.computeIfAbsent(block, key -> device.buffers().adopt(key.whole())));
  }
}
