package dev.lockstep.internal.spark.task;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.rpc.Message;
import dev.lockstep.internal.spark.rpc.SavedCheckpoint;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spark.storage.CheckpointFolder;
import dev.lockstep.internal.util.Units;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt of a {@code run} as its ranks see it, and their calls back to the driver.
 *
 * @param id by which the driver's endpoint knows the attempt
 * @param saved the checkpoint of earlier attempts
 * @param folder for the job's large checkpoints; null if Spark has no checkpoint directory
 */
public record RpcDriverClient(
    int attempt, long id, @Nullable SavedCheckpoint saved, @Nullable CheckpointFolder folder)
    implements DriverClient, Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(RpcDriverClient.class);
  private static final Duration REPORT_LIMIT = Duration.ofSeconds(2);

  /** A checkpoint up to this size goes through Spark's RPC, and then with every task. */
  private static final int MAX_SENT_BYTES = 16 << 20;

  @Override
  public Optional<byte[]> checkpoint(Wait wait) {
    return Optional.ofNullable(saved)
        .map(last -> last.isFile() ? requireNonNull(folder).read(last.file(), wait) : last.state());
  }

  @Override
  public void save(byte[] state, Wait wait) {
    SavedCheckpoint checkpoint =
        state.length > MAX_SENT_BYTES ? write(state, wait) : new SavedCheckpoint(state, "");
    ExecutorState.endpoint()
        .save(new Message.SaveCheckpoint(id, checkpoint), wait)
        .ifPresent(replaced -> requireNonNull(folder).delete(replaced));
  }

  @Override
  public void report(Failure failure) {
    boolean interrupted = Thread.interrupted();
    try {
      ExecutorState.endpoint()
          .ask(
              new Message.ReportFailure(id, failure),
              new WaitPolicy("A rank", Setting.TIMEOUT, REPORT_LIMIT, System::nanoTime, () -> {})
                  .start("the driver"));
    } catch (RuntimeException e) {
      LOG.warn("Could not tell the driver of this failure: {}", failure.message(), e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public Optional<Throwable> lostInput() {
    return Optional.ofNullable(TaskContext.get()).flatMap(TaskShim::fetchFailure);
  }

  /** Each has a new file, so that a loss during the write leaves the last checkpoint whole. */
  private SavedCheckpoint write(byte[] state, Wait wait) {
    if (folder == null) {
      throw new IllegalStateException(
          "The checkpoint takes %s, and one over %s needs Spark's checkpoint directory. Call SparkContext.setCheckpointDir() before the job."
              .formatted(Units.size(state.length), Units.size(MAX_SENT_BYTES)));
    }
    String file = "checkpoint-" + UUID.randomUUID();
    folder.write(file, state, wait);
    return new SavedCheckpoint(new byte[0], file);
  }
}
