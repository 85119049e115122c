package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.failure.Failure;
import java.util.List;

/** What the driver's endpoint and the executors say to each other. */
@SuppressWarnings("ArrayRecordComponent") // Compared only as their encodings.
public sealed interface Message {
  /** To the driver: one rank's part of a round of the rendezvous. {@link Met} answers it. */
  record Meet(String round, int rank, int size, String payload) implements Message {}

  /** From the driver: every rank's part of that round, by rank. */
  record Met(List<String> payloads) implements Message {}

  /**
   * To the driver: the state from which a later attempt of the job resumes. {@link Replaced}
   * answers it.
   */
  record SaveCheckpoint(long attempt, SavedCheckpoint checkpoint) implements Message {}

  /** From the driver: the checkpoint's file that the sender is now to delete, or empty for none. */
  record Replaced(String file) implements Message {}

  /** To the driver: the first failure of an attempt. */
  record ReportFailure(long attempt, Failure failure) implements Message {}

  /** To the driver: the sender is to hold some of this data. The answer is no if that is closed. */
  record HoldData(long data, String executor) implements Message {}

  /** To the driver: is another attempt than this one running for the partition? */
  record HasOtherAttempt(int stage, int partition, long task) implements Message {}

  /** To the driver: an executor's figures, in the plugin's own form. */
  record Metrics(byte[] update) implements Message {}

  /** To an executor: free what the rounds up to this one loaded, except for these attempts. */
  record FreeData(long data, int round, List<Long> kept) implements Message {}

  /** The reply to all other messages. */
  record Answer(boolean yes) implements Message {}
}
