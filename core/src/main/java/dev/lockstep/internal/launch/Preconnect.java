package dev.lockstep.internal.launch;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import dev.lockstep.internal.task.RankContext;
import java.util.List;
import java.util.function.Consumer;

/**
 * Dummy operations that make a backend set up its connections. They are not the task's calls, so
 * they are not logged or counted.
 */
public final class Preconnect {
  /** NCCL connects each algorithm when first chosen, and chooses by size. */
  private static final List<Long> PART_BYTES = List.of(16L, 1L << 20);

  private Preconnect() {}

  /**
   * Runs each kind of operation once, if the communicator is new and {@link
   * Setting#LAZY_SETUP_CHANNELS} is off.
   */
  public static void ifWanted(TaskDevice device, CommHandle handle) {
    RankContext context = device.context();
    if (!context.lockAndGet(handle::markUsed)
        || handle.options().get(Setting.LAZY_SETUP_CHANNELS)) {
      return;
    }
    Object what = "a new communicator to connect (" + Setting.LAZY_SETUP_CHANNELS + ")";
    for (long bytes : PART_BYTES) {
      try (TaskBuffer all = device.allocator().reserve(ElementType.INT8, bytes * handle.size())) {
        long start = all.start();
        long own = start + bytes * handle.rank();
        long floats = bytes / Float.BYTES;
        List<Consumer<CollectivePrimitives>> steps =
            List.of(
                primitives ->
                    primitives.allReduce(
                        start, start, floats * handle.size(), ElementType.FLOAT32, ReduceOp.SUM),
                primitives -> primitives.allGather(own, start, bytes),
                primitives ->
                    primitives.reduceScatter(start, own, floats, ElementType.FLOAT32, ReduceOp.SUM),
                primitives -> primitives.broadcast(start, start, bytes, 0));
        steps.forEach(step -> launch(device, handle, all, step, what));
      }
    }
    connectPeers(device, handle, handle.rankSet().members(), what);
    context.waiter().await(context.main().latest(), what);
  }

  /**
   * Exchanges a byte with each of these ranks of the stage with which there has been no transfer
   * yet. NCCL connects the directions that a group uses in one handshake, which fails if the two
   * ends group their transfers differently.
   */
  static void connectPeers(TaskDevice device, CommHandle handle, List<Integer> ranks, Object what) {
    RankContext context = device.context();
    List<Integer> peers =
        context.lockAndGet(
            () ->
                ranks.stream()
                    .map(handle.rankSet().members()::indexOf)
                    .filter(handle::markPeerConnected)
                    .toList());
    if (peers.isEmpty()) {
      return;
    }
    // The call is already logged, so running out of memory here must fail the peers too.
    context
        .failures()
        .failOnError(
            () -> {
              try (TaskBuffer bytes =
                  device.allocator().reserve(ElementType.INT8, peers.size() + 1L)) {
                launch(
                    device,
                    handle,
                    bytes,
                    primitives -> swap(primitives, bytes.start(), peers),
                    what);
              }
            });
  }

  private static void swap(CollectivePrimitives primitives, long start, List<Integer> peers) {
    for (int i = 0; i < peers.size(); i++) {
      primitives.send(start, 1, peers.get(i));
      primitives.receive(start + 1 + i, 1, peers.get(i));
    }
  }

  private static void launch(
      TaskDevice device,
      CommHandle handle,
      TaskView used,
      Consumer<CollectivePrimitives> step,
      Object what) {
    RankContext context = device.context();
    device.lockAndEnqueue(
        context.main(),
        List.of(used),
        "connect",
        backendStream -> handle.backendComm().launch(step, context.policy(), what));
  }
}
