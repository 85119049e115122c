package dev.lockstep.internal.spark.task;

import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.rpc.Message;
import dev.lockstep.internal.spark.shim.TaskShim;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt of a {@code run} as its ranks see it, and their calls back to the driver.
 *
 * @param id by which the driver's endpoint knows the attempt
 * @param saved the checkpoint of earlier attempts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record RpcDriverClient(int attempt, long id, byte @Nullable [] saved)
    implements DriverClient, Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(RpcDriverClient.class);
  private static final Duration REPORT_LIMIT = Duration.ofSeconds(2);

  @Override
  public Optional<byte[]> checkpoint() {
    return Optional.ofNullable(saved);
  }

  @Override
  public void save(byte[] checkpoint, Wait wait) {
    ExecutorState.endpoint().ask(new Message.SaveCheckpoint(id, checkpoint), wait);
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
}
