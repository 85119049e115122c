package dev.lockstep.internal.spark.attempt;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.config.Encryption;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.job.JobObserver;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.ExecutorAwaiter;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotAllocator;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.rpc.AttemptReports;
import dev.lockstep.internal.spark.shim.Interrupts;
import dev.lockstep.internal.spark.shim.scheduler.QueuedJob;
import dev.lockstep.internal.spark.shim.scheduler.ShuffleShim;
import dev.lockstep.internal.spark.task.RpcDriverClient;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The attempt loop of one job. It books slots and runs the job's body until the ranks are well
 * placed, and does that again after a loss. Not thread safe.
 */
public final class JobRunner {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long LONGEST_BACKOFF_MILLIS = 5000;

  /** A rank can notice a loss before the driver does. */
  private static final Duration AFTER_LOSS = Duration.ofSeconds(1);

  private final JobContext job;
  private final ClusterView cluster;
  private final Options options;
  private final QueuedJob queued;
  private final ExecutorAwaiter awaiter;
  private final JobCheckpoints checkpoints;
  private int attempt;
  private List<RankSlot> booked = List.of();
  private long waitingSince = System.nanoTime();

  private JobRunner(JobContext job) {
    this.job = job;
    this.cluster = job.cluster();
    this.options = job.options();
    this.queued = new QueuedJob(job.spark(), job.name());
    this.checkpoints = new JobCheckpoints(job.spark());
    this.awaiter = cluster.awaiter(queued::around);
  }

  /** Runs a job to its end. Without a number of ranks, it takes the executors' default. */
  public static <R> R run(JobContext job, OptionalInt ranks, JobBody<R> body) {
    JobRunner runner = new JobRunner(job);
    boolean succeeded = false;
    try (runner.queued;
        runner.awaiter) {
      R result = runner.attempts(ranks, body);
      succeeded = true;
      return result;
    } catch (LockstepException e) {
      runner.announce(e);
      throw e;
    } catch (Exception e) { // Scala throws checked ones that it does not declare.
      Interrupts.check(e);
      throw e;
    } finally {
      runner.checkpoints.end(succeeded && runner.attempt == 0);
      if (!job.options().get(Setting.TRACE).isEmpty()) {
        job.services().observer().awaitTrace(succeeded);
      }
    }
  }

  WaitPolicy queuePolicy() {
    return queued.around(cluster.queuePolicy());
  }

  void checkCancelled() {
    queued.check();
  }

  RpcDriverClient driverClient(AttemptReports reports) {
    return checkpoints.client(attempt, reports.id());
  }

  JobCheckpoints checkpoints() {
    return checkpoints;
  }

  private void announce(LockstepException failure) {
    job.services().observer().failed(String.valueOf(failure.getMessage()));
  }

  private <R> R attempts(OptionalInt ranks, JobBody<R> body) {
    SlotOffers offers = awaiter.await(ranks);
    int count = ranks.orElse(offers.defaultRanks());
    int attempts = options.get(Setting.MAX_ATTEMPTS);
    for (; ; attempt++) {
      try {
        return untilPlaced(offers, count, body);
      } catch (RankLostException loss) {
        if (attempt + 1 == attempts) {
          throw new RankLostException(
              "%s That was attempt %d of %d (%s)."
                  .formatted(loss.getMessage(), attempts, attempts, Setting.MAX_ATTEMPTS),
              Objects.requireNonNullElse(loss.getCause(), loss));
        }
        LOG.warn(
            "Attempt {} of {} failed, and another follows: {}",
            attempt + 1,
            attempts,
            loss.getMessage());
        announce(loss);
        ShuffleShim.forgetLostOutput(job.spark(), loss.getCause());
        boolean wasSpread = count <= offers.defaultRanks();
        int fewest = Math.min(count, options.get(Setting.MIN_RANKS).orElse(count));
        waitingSince = System.nanoTime();
        offers = awaitReplacements(fewest, loss);
        job.services().observer().retried(causeOf(loss));
        count =
            Math.max(
                fewest, Math.min(count, wasSpread ? offers.defaultRanks() : offers.slots().size()));
      }
    }
  }

  private JobObserver.RetryCause causeOf(RankLostException loss) {
    if (!cluster.stillHas(booked)) {
      return JobObserver.RetryCause.EXECUTOR;
    }
    return ShuffleShim.isFetchFailure(loss.getCause())
        ? JobObserver.RetryCause.SHUFFLE
        : JobObserver.RetryCause.CONNECTION;
  }

  /** Results depend on the number of ranks, so it waits for as many unless told otherwise. */
  private SlotOffers awaitReplacements(int fewest, RankLostException loss) {
    try {
      queuePolicy().start("the driver to learn of a loss").sleep(AFTER_LOSS);
      return awaiter.await(OptionalInt.of(fewest));
    } catch (LockstepTimeoutException | IllegalArgumentException shortage) {
      throw new RankLostException(
          "%s No new attempt could start: %s To go on with fewer ranks, set %s."
              .formatted(loss.getMessage(), shortage.getMessage(), Setting.MIN_RANKS),
          loss);
    }
  }

  /** A preferred location is only a hint, so a stage that Spark put elsewhere is run again. */
  private <R> R untilPlaced(SlotOffers first, int count, JobBody<R> body) {
    body.prepare(count);
    Wait queue =
        queuePolicy().start("%d ranks' executors to be free at the same time".formatted(count));
    SlotOffers offers = first;
    for (long backoff = FIRST_BACKOFF_MILLIS;
        ;
        backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MILLIS)) {
      if (bookAndRun(offers, count, body) instanceof AttemptResult.Done<R> done) {
        return done.value();
      }
      waitingSince = System.nanoTime();
      LOG.info("The ranks' executors were busy or gone. Placing them again.");
      queue.sleep(Duration.ofMillis(backoff));
      offers = awaiter.await(OptionalInt.of(count));
    }
  }

  private <R> AttemptResult<R> bookAndRun(SlotOffers offers, int count, JobBody<R> body) {
    try (SlotAllocator.Booking booking =
        cluster.book(offers, count, body.near(offers, count), body.data(), queuePolicy())) {
      checkCancelled();
      booked = booking.slots();
      job.services().observer().booked(cluster.backend().name(), System.nanoTime() - waitingSince);
      job.services().logFirstJob(cluster.backend().name(), booked);
      if (cluster.backend().usesGpus()
          && Encryption.isOn(cluster.settings()::get)
          && booked.stream().map(RankSlot::host).distinct().count() > 1) {
        boolean unused = Warnings.once(Encryption.NCCL_WARNING);
      }
      return booking.hasWaited() && !cluster.stillHas(booking.slots())
          ? new AttemptResult.Misplaced<>()
          : body.run(new BookedRanks(this, job, offers, booking));
    }
  }
}
