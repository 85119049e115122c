package dev.lockstep.internal.metrics;

/**
 * The receiver of ranks' metrics, which the plugin implements to send them to the driver. No method
 * throws. Thread safe.
 */
public interface Observer {
  /** The observer without the plugin, which ignores everything. */
  Observer NONE = new Observer() {};

  /** Called when a rank's task starts. */
  default void began(RankMetrics metrics) {}

  /**
   * Called when the metrics have their final values. It waits, briefly, only for a trace or an
   * event log.
   */
  default void ended(RankMetrics metrics) {}

  /**
   * Called when a user's own barrier stage fails, since no Lockstep job on the driver reports that.
   */
  default void failed(String stage, String message) {}
}
