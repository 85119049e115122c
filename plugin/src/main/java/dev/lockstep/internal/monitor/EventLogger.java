package dev.lockstep.internal.monitor;

import dev.lockstep.internal.spark.shim.ui.EventLog;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;

/**
 * Puts the tab's content in Spark's event log: when the application ends, and before that ever less
 * often, so that a log of a day has about 200 entries. Thread safe.
 */
final class EventLogger {
  private static final long SHORTEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** A pause is at least one part in this many of the application's age. */
  private static final int PARTS = 20;

  private final SparkContext context;
  private final History history;
  private final long start = System.nanoTime();
  private long next = start;
  private boolean changed;

  EventLogger(SparkContext context, History history) {
    this.context = context;
    this.history = history;
  }

  /** A change during a pause is written at its end, since no other may follow. */
  synchronized void onChange() {
    if (!changed) {
      changed = true;
      CompletableFuture.delayedExecutor(next - System.nanoTime(), TimeUnit.NANOSECONDS)
          .execute(this::post);
    }
  }

  private synchronized void post() {
    if (changed && !context.isStopped()) {
      changed = false;
      long now = System.nanoTime();
      next = now + Math.max(SHORTEST_PAUSE_NANOS, (now - start) / PARTS);
      EventLog.post(context, () -> history.snapshot().toJson());
    }
  }

  synchronized void close() {
    if (changed) {
      EventLog.writeLast(context, () -> history.snapshot().toJson());
    }
  }
}
