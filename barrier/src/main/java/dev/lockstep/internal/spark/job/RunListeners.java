package dev.lockstep.internal.spark.job;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;

/** Each application's {@link RunListener}. Thread safe. */
public final class RunListeners {
  private static final Map<SparkContext, RunListener> ALL = new ConcurrentHashMap<>();

  private RunListeners() {}

  /** Returns the step that stops the listening. */
  public static Runnable add(SparkContext context, RunListener listener) {
    ALL.put(context, listener);
    return () -> ALL.remove(context);
  }

  static RunListener of(SparkContext context) {
    return ALL.getOrDefault(context, new RunListener() {});
  }
}
