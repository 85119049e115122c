package dev.lockstep.internal.launch;

import dev.lockstep.internal.callcheck.RankSet;
import dev.lockstep.internal.comm.PeerInfo;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.task.RankContext;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds a launch back until the other ranks of this process have reached theirs.
 *
 * <p>NCCL gives the GPUs of one process access to each other. A call such as pinning memory then
 * waits for the kernels on all of them. If one rank's collective were already spinning for another
 * rank that makes such a call, neither would ever end. Thread safe.
 */
final class ProcessMeeting {
  /** By stage and executor. The ranks hold each for as long as they need it. */
  private static final Map<String, WeakReference<Map<Object, AtomicLong>>> STAGES = new HashMap<>();

  private final RankContext context;

  /** How many calls each rank has reached, by communicator, and for a transfer by its peer. */
  private final Map<Object, AtomicLong> reached;

  private final List<Integer> others;

  private ProcessMeeting(RankContext context, List<Integer> others) {
    this.context = context;
    this.others = others;
    this.reached = countsOf(context.spec().stage() + " on " + context.spec().executor());
  }

  /** Returns null unless the rank has a GPU, and shares its process with another. */
  static @Nullable ProcessMeeting of(RankContext context) {
    RankSpec spec = context.spec();
    List<Integer> others =
        context.cachedComm().peers().stream()
            .filter(peer -> peer.rank() != spec.rank() && peer.executor().equals(spec.executor()))
            .map(PeerInfo::rank)
            .toList();
    return spec.backend().usesGpus() && !others.isEmpty()
        ? new ProcessMeeting(context, others)
        : null;
  }

  private static synchronized Map<Object, AtomicLong> countsOf(String key) {
    STAGES.values().removeIf(counts -> counts.get() == null);
    Map<Object, AtomicLong> counts = STAGES.containsKey(key) ? STAGES.get(key).get() : null;
    if (counts == null) {
      counts = new ConcurrentHashMap<>();
      STAGES.put(key, new WeakReference<>(counts));
    }
    return counts;
  }

  /**
   * Counts calls that start together, and waits for the peers to reach the first. It does not wait
   * for several transfers, since a peer may need one of them before it makes its next.
   */
  void meet(List<CollectiveOp> calls, Object what) {
    int rank = context.spec().rank();
    List<BooleanSupplier> awaited = new ArrayList<>();
    for (int i = 0; i < calls.size(); i++) {
      CollectiveOp call = calls.get(i);
      RankSet ranks = call.handle().rankSet();
      for (int other : others) {
        if (call.isTransfer() ? call.call().peer() == other : ranks.members().contains(other)) {
          long own = count(ranks, call, rank, other).incrementAndGet();
          AtomicLong theirs = count(ranks, call, other, rank);
          if (i == 0 && (calls.size() == 1 || !call.isTransfer())) {
            awaited.add(() -> theirs.get() >= own);
          }
        }
      }
    }
    Wait wait = context.policy().start(what);
    for (BooleanSupplier there : awaited) {
      while (!there.getAsBoolean()) {
        context.failures().failOnError(wait::pause);
      }
    }
  }

  private AtomicLong count(RankSet ranks, CollectiveOp call, int from, int to) {
    return reached.computeIfAbsent(
        List.of(ranks.id(), call.isTransfer(), from, to), key -> new AtomicLong());
  }
}
