package dev.lockstep.internal.metrics;

/** Takes ranks' figures to where people see them. No method throws. Thread safe. */
public interface Observer {
  /** Without the plugin, no one looks. */
  Observer NONE = new Observer() {};

  default void began(RankMetrics metrics) {}

  /** The metrics has its last figures. This waits, briefly, only for a rank that traces. */
  default void ended(RankMetrics metrics) {}

  /** Takes the failure of a stage that no driver of ours watches. */
  default void failed(String stage, String message) {}
}
