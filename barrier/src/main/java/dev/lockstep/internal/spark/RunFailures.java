package dev.lockstep.internal.spark;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;

/** Tells the plugin how runs failed. Only the driver has the whole story. Thread safe. */
public final class RunFailures {
  private static final Map<SparkContext, Consumer<String>> LISTENERS = new ConcurrentHashMap<>();

  private RunFailures() {}

  /** Returns the step that stops the listening. */
  public static Runnable listen(SparkContext context, Consumer<String> listener) {
    LISTENERS.put(context, listener);
    return () -> LISTENERS.remove(context);
  }

  static void announce(SparkContext context, String message) {
    Consumer<String> listener = LISTENERS.get(context);
    if (listener != null) {
      listener.accept(message);
    }
  }
}
