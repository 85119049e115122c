package dev.lockstep.internal.spark.job;

/** The plugin's ear on runs, whose whole story only the driver has. No method throws. */
public interface RunListener {
  /** An attempt failed. */
  default void failed(String message) {}

  /** Waits, with a limit, until the trace has the run that has just ended. */
  default void awaitTrace(boolean succeeded) {}
}
