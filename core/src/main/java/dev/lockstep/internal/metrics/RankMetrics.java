package dev.lockstep.internal.metrics;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.callcheck.Operation;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One task's counters since their last report. It reads only the host's clock, since timing on the
 * device would slow a small collective. Thread safe, and never waits for the device.
 */
public final class RankMetrics {
  private final RankFacts facts;
  private final LongSupplier clock;

  @GuardedBy("this")
  private final Deque<Launched> pending = new ArrayDeque<>();

  /** By operation: the calls, their bytes and their nanoseconds. */
  @GuardedBy("this")
  private final Map<Operation, long[]> counts = new EnumMap<>(Operation.class);

  @GuardedBy("this")
  private final List<String> splits = new ArrayList<>();

  @GuardedBy("this")
  private final List<TraceSpan> spans = new ArrayList<>();

  @GuardedBy("this")
  private RankReport.State state = RankReport.State.RUNNING;

  @GuardedBy("this")
  private @Nullable FitProgress progress;

  @GuardedBy("this")
  private long busyUntil;

  @GuardedBy("this")
  private long waitedNanos;

  @GuardedBy("this")
  private long waitingSince;

  @GuardedBy("this")
  private int waiters;

  @GuardedBy("this")
  private boolean changed = true;

  private record Launched(long sequence, Operation operation, long bytes, long at) {}

  public RankMetrics(RankFacts facts, LongSupplier clock) {
    this.facts = facts;
    this.clock = clock;
    this.busyUntil = clock.getAsLong();
  }

  public RankFacts facts() {
    return facts;
  }

  public long now() {
    return clock.getAsLong();
  }

  /**
   * Records a call that was launched at the time {@code at}, with this sequence number on the main
   * stream.
   */
  public synchronized void launched(long sequence, Operation operation, long bytes, long at) {
    pending.add(new Launched(sequence, operation, bytes, at));
  }

  /** Begins a wait if a call is pending, and returns whether it did. */
  public synchronized boolean beginWaitIfPending() {
    if (!pending.isEmpty()) {
      beginWait();
    }
    return !pending.isEmpty();
  }

  /**
   * Counts the calls up to a sequence number as finished. Those that are found finished together
   * share the time by size.
   */
  public synchronized void reached(long sequence) {
    Launched first = pending.peek();
    if (first == null || first.sequence > sequence) {
      return;
    }
    long now = clock.getAsLong();
    long nanos = Math.min(now - first.at, now - busyUntil);
    double weight = 0;
    for (Launched call : pending) {
      if (call.sequence > sequence) {
        break;
      }
      weight += call.bytes + 1;
    }
    while (!pending.isEmpty() && pending.element().sequence <= sequence) {
      Launched call = pending.remove();
      long[] sums = counts.computeIfAbsent(call.operation, unseen -> new long[3]);
      sums[0]++;
      sums[1] += call.bytes;
      sums[2] += (long) (nanos * ((call.bytes + 1) / weight));
    }
    busyUntil = now;
    changed = true;
  }

  /**
   * Counts the time until {@link #endWait} as blocked on collectives. Overlapping waits of several
   * threads count once.
   */
  public synchronized void beginWait() {
    settleWait();
    waiters++;
  }

  public synchronized void endWait() {
    settleWait();
    waiters--;
  }

  @GuardedBy("this")
  private void settleWait() {
    long now = clock.getAsLong();
    if (waiters > 0) {
      waitedNanos += now - waitingSince;
      changed = true;
    }
    waitingSince = now;
  }

  public synchronized void usesSplit(String description) {
    splits.add(description);
    changed = true;
  }

  public synchronized void traced(TraceSpan span) {
    spans.add(span);
    changed = true;
  }

  public synchronized void progressed(FitProgress latest) {
    progress = latest;
    changed = true;
  }

  public synchronized void end(boolean succeeded) {
    state = succeeded ? RankReport.State.SUCCEEDED : RankReport.State.FAILED;
    changed = true;
  }

  /** Returns a report if anything has changed since the last, and resets the counters. */
  public synchronized Optional<RankReport> takeReport() {
    settleWait();
    if (!changed) {
      return Optional.empty();
    }
    Map<String, Totals> operations = new TreeMap<>();
    counts.forEach(
        (operation, sums) ->
            operations.put(operation.methodName(), new Totals(sums[0], sums[1], sums[2])));
    RankReport report =
        new RankReport(
            facts,
            state,
            operations,
            waitedNanos,
            List.copyOf(splits),
            progress,
            List.copyOf(spans));
    counts.clear();
    splits.clear();
    spans.clear();
    waitedNanos = 0;
    changed = false;
    return Optional.of(report);
  }
}
