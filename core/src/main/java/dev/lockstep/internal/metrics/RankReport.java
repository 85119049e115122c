package dev.lockstep.internal.metrics;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a rank has done since its last report.
 *
 * @param waitedNanos the time for which its task was blocked on collectives
 * @param splits descriptions of those that it has begun to use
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
  /** Of the rank's task. */
  public enum State {
    RUNNING,
    SUCCEEDED,
    FAILED;

    /** A task that was running on a lost executor will not say that it failed. */
    public State afterLoss() {
      return this == RUNNING ? FAILED : this;
    }
  }
}
