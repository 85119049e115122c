package dev.lockstep.internal.spark.shim.ui;

import java.util.function.Supplier;
import org.apache.spark.SparkContext;

/** Writes to an application's event log, if it has one. */
public final class EventLog {
  private EventLog() {}

  public static void post(SparkContext context, Supplier<String> json) {
    if (context.isEventLogEnabled()) {
      context.listenerBus().post(new SnapshotEvent(json.get()));
    }
  }

  /** Spark shuts a plugin down after it has stopped its listeners, but before it closes the log. */
  public static void writeLast(SparkContext context, Supplier<String> json) {
    // It is null if the application failed as it started.
    if (context.eventLogger() != null && context.eventLogger().isDefined()) {
      context.eventLogger().get().onOtherEvent(new SnapshotEvent(json.get()));
    }
  }
}
