package dev.lockstep.internal.spark.job;

/** What the plugin hears of jobs on the driver. No method throws. */
public interface JobObserver {
  /** What a job lost, so that it made another attempt. */
  enum RetryCause {
    EXECUTOR,
    CONNECTION,
    SHUFFLE
  }

  /** Notes that a job has its slots, after waiting so long for executors and for other jobs. */
  default void booked(String backend, long waitedNanos) {}

  default void retried(RetryCause cause) {}

  /** Takes an executor's figures, as its side of the plugin serialised them. */
  default void metrics(byte[] update) {}

  /** Notes that an attempt has failed. */
  default void failed(String message) {}

  /** Waits, with a limit, until the trace has the job that has just ended. */
  default void awaitTrace(boolean succeeded) {}
}
