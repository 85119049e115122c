package dev.lockstep.internal.metrics;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a rank has done since its last report.
 *
 * @param operations by the name of the communicator's method
 * @param waitedNanos the time for which its task was blocked on collectives
 * @param splits descriptions of the splits that it has begun to use
 */
public record RankReport(
    RankFacts facts,
    State state,
    Map<String, Totals> operations,
    long waitedNanos,
    List<String> splits,
    @Nullable FitProgress progress,
    List<TraceSpan> spans)
    implements Serializable {
  /** The state of the rank's task. */
  public enum State {
    RUNNING,
    SUCCEEDED,
    FAILED;

    /**
     * Returns the state once the executor is lost, since a task that was running there cannot
     * report its failure.
     */
    public State afterLoss() {
      return this == RUNNING ? FAILED : this;
    }
  }
}
