package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.Communicator;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Saves the trees so far now and then, so that a lost executor costs only the last few. */
public final class Checkpoints {
  private static final Logger LOG = LoggerFactory.getLogger(Checkpoints.class);

  /** The driver holds 16 MiB, and the serialised form is a little larger than the arrays. */
  private static final long MAX_BYTES_ON_DRIVER = 14L << 20;

  private static final long MAX_BYTES = 1L << 30;

  /** Saving may take one part in this many of the time. */
  private static final int PATIENCE = 20;

  private final Communicator comm;
  private final Policy policy;
  private int savedTrees;
  private long notBefore;
  private boolean warned;

  /**
   * When to save.
   *
   * @param interval the trees between two saves, at least; negative for never
   * @param firstNanos the time before the first, since a short fit is cheaper to repeat
   * @param hasFolder whether the application has a checkpoint directory
   */
  public record Policy(int interval, long firstNanos, boolean hasFolder) implements Serializable {}

  /**
   * Of the trees, the first {@code best} have the lowest error on any rows that validate.
   *
   * @param thresholds that number the trees' bins; empty before the first save. Rows that are
   *     loaded again may come in another order, and so give another sample.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record State(ArrayList<GrownTree> trees, int best, double error, double[][] thresholds)
      implements Serializable {
    long bytes() {
      return trees.stream().mapToLong(GrownTree::bytes).sum()
          + Stream.of(thresholds).mapToLong(own -> Double.BYTES * (own.length + 2L)).sum();
    }
  }

  Checkpoints(Communicator comm, Policy policy) {
    this.comm = comm;
    this.policy = policy;
    this.notBefore = System.nanoTime() + policy.firstNanos;
  }

  /** Returns what earlier attempts saved, or no trees. */
  State resume() {
    State state =
        comm.checkpoint(State.class)
            .orElseGet(() -> new State(new ArrayList<>(), 0, 0, new double[0][]));
    savedTrees = state.trees.size();
    return state;
  }

  void offer(State state) {
    long start = System.nanoTime();
    if (comm.rank() > 0
        || policy.interval < 0
        || state.trees.size() < savedTrees + policy.interval
        || start - notBefore < 0) {
      return;
    }
    if (state.bytes() <= (policy.hasFolder ? MAX_BYTES : MAX_BYTES_ON_DRIVER)) {
      comm.saveCheckpoint(state);
    } else if (!warned) {
      warned = true;
      LOG.warn(
          "{} trees are too large to save, so a lost executor would cost all since the last"
              + " save.{}",
          state.trees.size(),
          policy.hasFolder ? "" : " Set a checkpoint directory.");
    }
    savedTrees = state.trees.size();
    notBefore = start + PATIENCE * (System.nanoTime() - start);
  }
}
