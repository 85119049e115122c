package dev.lockstep.internal.collective;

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
 * Operations that only make a backend connect. They are not the task's calls, and get no number.
 */
public final class Preconnect {
  /** NCCL connects each algorithm when first chosen, and chooses by size. */
  private static final List<Long> PART_BYTES = List.of(16L, 1L << 20);

  private Preconnect() {}

  /** Does what {@link Setting#LAZY_SETUP_CHANNELS} asks, if the communicator is new. */
  public static void ifWanted(TaskDevice device, CommHandle team) {
    RankContext session = device.session();
    if (!session.lockAndGet(team::isNew) || team.options().get(Setting.LAZY_SETUP_CHANNELS)) {
      return;
    }
    Object what = "a new communicator to connect (" + Setting.LAZY_SETUP_CHANNELS + ")";
    for (long bytes : PART_BYTES) {
      try (TaskBuffer all = device.buffers().reserve(ElementType.INT8, bytes * team.size())) {
        long start = all.start();
        long own = start + bytes * team.rank();
        long floats = bytes / Float.BYTES;
        List<Consumer<CollectivePrimitives>> steps =
            List.of(
                each ->
                    each.allReduce(
                        start, start, floats * team.size(), ElementType.FLOAT32, ReduceOp.SUM),
                each -> each.allGather(own, start, bytes),
                each -> each.reduceScatter(start, own, floats, ElementType.FLOAT32, ReduceOp.SUM),
                each -> each.broadcast(start, start, bytes, 0));
        steps.forEach(step -> launch(device, team, all, step, what));
      }
    }
    introduce(device, team, team.rankSet().members(), what);
    session.waiter().await(session.main().latest(), what);
  }

  /**
   * Swaps a byte with each of these ranks of the stage that is new to transfers. NCCL connects the
   * directions that a group uses in one handshake, which fails if the two ends group differently.
   */
  static void introduce(TaskDevice device, CommHandle team, List<Integer> ranks, Object what) {
    RankContext session = device.session();
    if (!session.spec().backend().usesGpus()) {
      return;
    }
    List<Integer> peers =
        session.lockAndGet(
            () ->
                ranks.stream().map(team.rankSet().members()::indexOf).filter(team::meets).toList());
    if (peers.isEmpty()) {
      return;
    }
    // The call is on record by now, so running out of memory must fail the peers too.
    session
        .failures()
        .failOnError(
            () -> {
              try (TaskBuffer bytes =
                  device.buffers().reserve(ElementType.INT8, peers.size() + 1L)) {
                launch(device, team, bytes, each -> swap(each, bytes.start(), peers), what);
              }
            });
  }

  private static void swap(CollectivePrimitives operations, long start, List<Integer> peers) {
    for (int i = 0; i < peers.size(); i++) {
      operations.send(start, 1, peers.get(i));
      operations.receive(start + 1 + i, 1, peers.get(i));
    }
  }

  private static void launch(
      TaskDevice device,
      CommHandle team,
      TaskView used,
      Consumer<CollectivePrimitives> step,
      Object what) {
    RankContext session = device.session();
    device.lockAndEnqueue(
        session.main(),
        List.of(used),
        "connect",
        queue -> team.collectives().launch(step, session.policy(), what));
  }
}
