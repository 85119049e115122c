package dev.lockstep.internal.resident;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.util.Cleanup;
import java.io.Serializable;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * The mover of resident blocks between the ranks of a task's communicator, for balancing. Not
 * thread safe.
 */
@SuppressWarnings("EnumOrdinal") // Both ranks run the same jar.
public final class BlockMover {
  private static final int BLOCKS_PER_GROUP = 256;

  private final ResidentStore store;
  private final Communicator comm;
  private final TaskDevice device;

  /**
   * An order to copy blocks from the rank {@code source} to the rank {@code target}: those between
   * the byte offsets {@code from} and {@code to} of the partition {@code original}. They are stored
   * under {@code result}. The original stays until the driver drops it, so a failure loses nothing.
   */
  public record Move(
      int partition,
      int source,
      ResidentStore.Key original,
      long from,
      long to,
      int target,
      ResidentStore.Key result)
      implements Serializable {}

  /** What a move left on its target. */
  public record Moved(Move move, PartitionSize size) implements Serializable {}

  public BlockMover(ResidentStore store, Communicator comm) {
    this.store = store;
    this.comm = comm;
    this.device = (TaskDevice) comm.device();
  }

  /**
   * Makes the moves, and returns those whose target is this rank. Every rank passes the same list,
   * and the common order rules out a deadlock.
   */
  public List<Moved> run(List<Move> moves) {
    List<Moved> results = new ArrayList<>();
    for (Move move : moves) {
      if (move.source == comm.rank()) {
        ResidentPartition part = store.slice(move.original, move.from, move.to);
        try {
          if (move.target == move.source) {
            store.store(move.result, part);
            results.add(new Moved(move, part.size()));
          } else {
            send(part, move.target);
          }
        } finally {
          part.release();
        }
      } else if (move.target == comm.rank()) {
        results.add(receive(move));
      }
    }
    return results;
  }

  private void send(ResidentPartition part, int target) {
    LongStream.Builder layouts = LongStream.builder();
    for (StoredBlock block : part.blocks()) {
      layouts.add(block.buffers().size());
      block.buffers().forEach(buffer -> layouts.add(buffer.type().ordinal()).add(buffer.count()));
    }
    long[] words = layouts.build().toArray();
    for (long[] message : List.of(new long[] {words.length}, words)) {
      try (DeviceBuffer buffer = device.upload(message)) {
        Work unused = comm.send(buffer, target);
      }
    }
    transfer(part.blocks(), view -> comm.send(view, target));
  }

  private Moved receive(Move move) {
    LongBuffer layouts = LongBuffer.wrap(receive(receive(1, move.source)[0], move.source));
    RankSpec spec = device.context().spec();
    try (PartitionWriter writer =
        store.writer(
            move.result,
            move.partition,
            spec.backend(),
            spec.device(),
            device.context().policy())) {
      List<StoredBlock> blocks = new ArrayList<>();
      while (layouts.hasRemaining()) {
        List<MemoryRange> buffers = new ArrayList<>();
        for (long left = layouts.get(); left > 0; left--) {
          buffers.add(new MemoryRange(0, ElementType.values()[(int) layouts.get()], layouts.get()));
        }
        blocks.add(writer.reserve(buffers));
      }
      transfer(blocks, view -> comm.receive(view, move.source));
      return new Moved(move, writer.commit());
    }
  }

  private long[] receive(long count, int source) {
    try (DeviceBuffer buffer = device.allocate(ElementType.INT64, count)) {
      Work unused = comm.receive(buffer, source);
      return buffer.toLongArray();
    }
  }

  /** Sends or receives blocks. It returns only once nothing uses them, even after a failure. */
  private void transfer(List<StoredBlock> blocks, Consumer<DeviceView> call) {
    for (int from = 0; from < blocks.size(); from += BLOCKS_PER_GROUP) {
      List<TaskBuffer> views =
          blocks.subList(from, Math.min(blocks.size(), from + BLOCKS_PER_GROUP)).stream()
              .map(block -> block.lendTo(device))
              .toList();
      try {
        comm.group(() -> views.forEach(call)).await();
      } finally {
        Cleanup.all(views.stream().<Runnable>map(view -> view::close).toList());
      }
    }
  }
}
