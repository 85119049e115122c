package dev.lockstep.internal.spark.placement;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.LongSupplier;

/**
 * Tells whether more executors are on their way. None has registered when a new context returns,
 * and a job that started then would take the first arrival for the whole cluster. Thread safe.
 */
final class ExecutorArrivals {
  /** How long after a change the next executor may come, if their number is not known. */
  static final Duration UNKNOWN_GAP = Duration.ofSeconds(3);

  /** The same, if more were asked for. The cluster may have no room for them. */
  static final Duration KNOWN_GAP = Duration.ofSeconds(30);

  private final LongSupplier clockMillis;
  private int lastCount;
  private int highestDemand;
  private long lastChangeMillis;

  ExecutorArrivals(LongSupplier clockMillis) {
    this.clockMillis = clockMillis;
  }

  /** Starts the gap again only for a new demand, so that one beyond a quota delays only one job. */
  synchronized void noteDemand(int executors) {
    if (executors > highestDemand) {
      highestDemand = executors;
      expectChange();
    }
  }

  /** Starts the gap again. */
  synchronized void expectChange() {
    lastChangeMillis = clockMillis.getAsLong();
  }

  static boolean isComplete(List<LiveExecutor> executors, OptionalInt expected) {
    return expected.isPresent() && executors.size() >= Math.max(1, expected.getAsInt());
  }

  /** Returns whether waiting for more is no longer worth it. */
  synchronized boolean isSettled(List<LiveExecutor> executors, OptionalInt expected) {
    long now = clockMillis.getAsLong();
    if (executors.size() < lastCount) {
      lastChangeMillis = now; // A lost executor is usually replaced.
    }
    lastCount = executors.size();
    executors.forEach(
        executor -> lastChangeMillis = Math.max(lastChangeMillis, executor.addedMillis()));
    Duration gap = expected.isPresent() ? KNOWN_GAP : UNKNOWN_GAP;
    return isComplete(executors, expected)
        || (!executors.isEmpty() && now - lastChangeMillis >= gap.toMillis());
  }
}
