package dev.lockstep.internal.observe;

/** Takes ranks' figures to where people see them. No method throws. Thread safe. */
public interface Observer {
  /** Without the plugin, no one looks. */
  Observer NONE = new Observer() {};

  default void began(Meter meter) {}

  /** The meter has its last figures. This waits, briefly, only for a rank that traces. */
  default void ended(Meter meter) {}

  /** Takes the failure of a stage that no driver of ours watches. */
  default void failed(String stage, String message) {}
}
