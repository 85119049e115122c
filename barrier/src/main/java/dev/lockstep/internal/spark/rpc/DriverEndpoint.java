package dev.lockstep.internal.spark.rpc;

import static java.util.Objects.requireNonNull;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.spark.shim.AskEndpoint;
import dev.lockstep.internal.spark.shim.EndpointRef;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;

/** The one endpoint on the driver, at which executors reach it. No handler blocks. Thread safe. */
public final class DriverEndpoint {
  static final String NAME = "lockstep-driver";

  private final RendezvousServer rendezvous = new RendezvousServer();
  private final DataHolders holders = new DataHolders();
  private final AtomicLong attemptIds = new AtomicLong();
  private final Map<Long, AttemptReports> attempts = new ConcurrentHashMap<>();
  private final Predicate<Message.HasOtherAttempt> hasOtherAttempt;
  private final Consumer<byte[]> onMetrics;

  /** The arguments answer the messages that others on the driver know about. */
  public DriverEndpoint(
      Predicate<Message.HasOtherAttempt> hasOtherAttempt, Consumer<byte[]> onMetrics) {
    this.hasOtherAttempt = hasOtherAttempt;
    this.onMetrics = onMetrics;
  }

  public void start(SparkEnv env) {
    try {
      EndpointRef unused =
          AskEndpoint.start(
              env,
              NAME,
              (bytes, sender, reply) ->
                  receive(
                      MessageCodec.decode(bytes),
                      sender,
                      answer -> reply.accept(MessageCodec.encode(answer))));
    } catch (IllegalArgumentException nameTaken) {
      throw new LockstepException(
          "Lockstep was loaded twice on the driver. Ship lockstep.jar once, with --jars.",
          nameTaken);
    }
  }

  public DataHolders holders() {
    return holders;
  }

  /** Starts to take the reports of a stage. The caller must close what it returns. */
  public AttemptReports openAttempt() {
    long id = attemptIds.incrementAndGet();
    AttemptReports reports = new AttemptReports(id, () -> attempts.remove(id));
    attempts.put(id, reports);
    return reports;
  }

  private void receive(Message message, @Nullable EndpointRef sender, Consumer<Message> reply) {
    if (message instanceof Message.Meet meet) {
      rendezvous.arrive(meet, reply);
      return;
    }
    if (message instanceof Message.SaveCheckpoint save) {
      SavedCheckpoint checkpoint = save.checkpoint();
      reply.accept(
          new Message.Replaced(
              attempt(save.attempt())
                  .map(reports -> reports.save(checkpoint))
                  .orElse(checkpoint.file())));
      return;
    }
    boolean yes = true;
    if (message instanceof Message.ReportFailure report) {
      attempt(report.attempt()).ifPresent(reports -> reports.fail(report.failure()));
    } else if (message instanceof Message.HoldData hold) {
      yes = holders.add(hold.data(), hold.executor(), requireNonNull(sender));
    } else if (message instanceof Message.HasOtherAttempt question) {
      yes = hasOtherAttempt.test(question);
    } else {
      onMetrics.accept(((Message.Metrics) message).update());
    }
    reply.accept(new Message.Answer(yes));
  }

  private Optional<AttemptReports> attempt(long id) {
    return Optional.ofNullable(attempts.get(id));
  }
}
