package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import org.apache.spark.FetchFailed;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.FetchFailedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call of {@code run}: it submits the stage until it is well placed, and again after a loss.
 */
final class Run<T, R> {
  private static final Logger LOG = LoggerFactory.getLogger(Run.class);
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long LONGEST_BACKOFF_MILLIS = 5000;

  /** A rank can notice a loss before the driver does. */
  private static final Duration AFTER_LOSS = Duration.ofSeconds(1);

  private final Cluster cluster;
  private final Options options;
  private final Input<T> input;
  private final RankFunction<T, Iterator<R>> function;
  private byte @Nullable [] checkpoint;

  Run(Cluster cluster, Input<T> input, RankFunction<T, Iterator<R>> function) {
    this.cluster = cluster;
    this.options = cluster.options();
    this.input = input;
    this.function = function;
  }

  List<R> toEnd(OptionalInt ranks) {
    Seating seating = cluster.awaitSeating(ranks);
    int count = ranks.orElse(seating.defaultRanks());
    int attempts = options.get(Setting.MAX_ATTEMPTS);
    for (int attempt = 0; ; attempt++) {
      try {
        return attempt(attempt, seating, count);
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
        forgetLostShuffleOutput(loss);
        boolean wasSpread = count <= seating.defaultRanks();
        int fewest = Math.min(count, options.get(Setting.MIN_RANKS).orElse(count));
        seating = reseat(fewest, loss);
        count =
            Math.max(
                fewest,
                Math.min(count, wasSpread ? seating.defaultRanks() : seating.seats().size()));
      }
    }
  }

  /**
   * Spark does this only if it hears of the failed fetch first, and a peer's echo may beat that.
   */
  private void forgetLostShuffleOutput(Throwable loss) {
    if (loss.getCause() instanceof FetchFailedException failure
        && failure.toTaskFailedReason() instanceof FetchFailed fetch
        && fetch.bmAddress() != null) {
      ((MapOutputTrackerMaster) input.context().env().mapOutputTracker())
          .removeOutputsOnExecutor(fetch.bmAddress().executorId());
    }
  }

  /** Results depend on the number of ranks, so it waits for as many unless told otherwise. */
  private Seating reseat(int fewest, RankLostException loss) {
    try {
      cluster.queueWatch().start("the driver to learn of a loss").sleep(AFTER_LOSS);
      return cluster.awaitSeating(OptionalInt.of(fewest));
    } catch (LockstepException | IllegalArgumentException shortage) {
      throw new RankLostException(
          "%s No new attempt could start: %s To go on with fewer ranks, set %s."
              .formatted(loss.getMessage(), shortage.getMessage(), Setting.MIN_RANKS),
          loss);
    }
  }

  /** A preferred location is only a hint, so a stage that Spark put elsewhere is run again. */
  private List<R> attempt(int number, Seating first, int count) {
    RDD<T> rows = Job.partitioned(input, count);
    Wait queue =
        cluster
            .queueWatch()
            .start("%d ranks' executors to be free at the same time".formatted(count));
    Seating seating = first;
    for (long backoff = FIRST_BACKOFF_MILLIS;
        ;
        backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MILLIS)) {
      List<R> results = submit(number, rows, seating, count);
      if (!results.isEmpty()) {
        return results;
      }
      LOG.info("The ranks' executors were busy or gone. Placing them again.");
      queue.sleep(Duration.ofMillis(backoff));
      seating = cluster.awaitSeating(OptionalInt.of(count));
    }
  }

  /** Returns nothing if the ranks could not have their seats. */
  private List<R> submit(int number, RDD<T> rows, Seating seating, int count) {
    try (SeatQueue.Booking booking = cluster.book(seating, count);
        RunDesk.Inbox inbox = cluster.openInbox()) {
      List<Seat> seats = booking.seats();
      if (booking.hasWaited() && !cluster.stillHas(seats)) {
        return List.of();
      }
      Plan plan = cluster.planForRun(seating, seats, new Attempt(number, inbox.id(), checkpoint));
      RDD<R> stage = Job.stage(rows, seats, plan, function, ScalaBridge.anyTag());
      try {
        return new StageRunner<>(
                cluster,
                cluster.isDynamic() ? new LateBarrierRdd<>(stage, seats) : stage,
                seats,
                inbox)
            .collect();
      } finally {
        checkpoint = inbox.checkpoint().orElse(checkpoint);
      }
    }
  }
}
