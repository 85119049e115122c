package dev.lockstep.internal.spark.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.rpc.DriverEndpoint;
import dev.lockstep.internal.spark.shim.AskEndpoint;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One try of a {@code run}, as the driver describes it to the ranks, and their line back to it.
 *
 * @param inbox at the driver's {@link DriverEndpoint}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record RpcDriverClient(int attempt, long inbox, byte @Nullable [] saved)
    implements DriverClient, Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(RpcDriverClient.class);
  private static final Duration REPORT_LIMIT = Duration.ofSeconds(2);

  @Override
  public Optional<byte[]> checkpoint() {
    return Optional.ofNullable(saved);
  }

  @Override
  public void save(byte[] checkpoint, Wait wait) {
    send(DriverEndpoint.Subject.CHECKPOINT, checkpoint, wait);
  }

  @Override
  public void report(Failure failure) {
    boolean interrupted = Thread.interrupted();
    try {
      send(
          DriverEndpoint.Subject.FAILURE,
          failure.encode().getBytes(UTF_8),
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
    TaskContext task = TaskContext.get();
    return task == null || task.fetchFailed().isEmpty()
        ? Optional.empty()
        : Optional.of(task.fetchFailed().get());
  }

  private void send(DriverEndpoint.Subject subject, byte[] body, Wait wait) {
    Object unused =
        AskEndpoint.askDriver(
            DriverEndpoint.NAME, DriverEndpoint.letter(inbox, subject, body), wait);
  }
}
