package dev.lockstep.internal.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.Failure;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.rank.Overseer;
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
 * @param inbox at the driver's {@link RunDesk}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Attempt(int attempt, long inbox, byte @Nullable [] saved) implements Overseer, Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(Attempt.class);
  private static final Duration REPORT_LIMIT = Duration.ofSeconds(2);

  @Override
  public Optional<byte[]> checkpoint() {
    return Optional.ofNullable(saved);
  }

  @Override
  public void save(byte[] checkpoint, Wait wait) {
    send(RunDesk.Subject.CHECKPOINT, checkpoint, wait);
  }

  @Override
  public void report(Failure failure) {
    boolean interrupted = Thread.interrupted();
    try {
      send(
          RunDesk.Subject.FAILURE,
          failure.encode().getBytes(UTF_8),
          new Watch("A rank", Setting.TIMEOUT, REPORT_LIMIT, System::nanoTime, () -> {})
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

  private void send(RunDesk.Subject subject, byte[] body, Wait wait) {
    Object unused = Desk.askDriver(RunDesk.NAME, RunDesk.letter(inbox, subject, body), wait);
  }
}
