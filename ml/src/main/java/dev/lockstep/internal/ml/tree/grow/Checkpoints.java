package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.Communicator;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.stream.Stream;

/** Saves the trees so far now and then, so that a lost executor costs only the last few. */
final class Checkpoints {
  private final CheckpointSchedule schedule;
  private final State saved;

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

  Checkpoints(Communicator comm, CheckpointSchedule.Policy policy) {
    this.saved =
        CheckpointSchedule.saved(comm, State.class)
            .orElseGet(() -> new State(new ArrayList<>(), 0, 0, new double[0][]));
    this.schedule = new CheckpointSchedule(comm, policy, saved.trees.size());
  }

  /** Returns what earlier attempts saved, or no trees. */
  State resume() {
    return saved;
  }

  void offer(State state) {
    schedule.offer(state.trees.size(), state::bytes, () -> state);
  }
}
