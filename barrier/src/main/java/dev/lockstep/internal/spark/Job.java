package dev.lockstep.internal.spark;

import static java.util.Objects.requireNonNull;

import dev.lockstep.CtaPolicy;
import dev.lockstep.LockstepException;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Wait;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.reflect.ClassTag;

/** The driver's side of a job: what the Java and the Scala builder share. */
public record Job<T>(Input<T> input, OptionalInt ranks, Options overrides) {
  private static final Logger LOG = LoggerFactory.getLogger(Job.class);
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long LONGEST_BACKOFF_MILLIS = 5000;

  public Job(Input<T> input) {
    this(input, OptionalInt.empty(), Options.DEFAULTS);
  }

  public Job<T> withRanks(int count) {
    if (count < 1) {
      throw new IllegalArgumentException(
          "Asked for %d ranks, but a job needs at least 1.".formatted(count));
    }
    return new Job<>(input, OptionalInt.of(count), overrides);
  }

  public Job<T> withOption(String key, String value) {
    return new Job<>(input, ranks, overrides.with(key, value));
  }

  public Job<T> withCtaPolicy(CtaPolicy policy) {
    return withOption("ctaPolicy", requireNonNull(policy, "The policy is null.").name());
  }

  /** A preferred location is only a hint, so a stage that Spark put elsewhere is run again. */
  public <R> List<R> run(RankFunction<T, R> function) {
    requireNonNull(function, "The function is null.");
    RankFunction<T, Iterator<R>> single =
        (comm, rows) -> Collections.singletonList(function.call(comm, rows)).iterator();
    Cluster cluster = cluster();
    Seating seating = cluster.awaitSeating(ranks);
    int count = ranks.orElse(seating.defaultRanks());
    RDD<T> rows = unchecked(() -> input.partitioned(count));
    Wait queue =
        cluster
            .queueWatch()
            .start("%d ranks' executors to be free at the same time".formatted(count));
    for (long backoff = FIRST_BACKOFF_MILLIS;
        ;
        backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MILLIS)) {
      try (SeatQueue.Booking booking = cluster.book(seating, count)) {
        Plan plan = cluster.planForRun(seating, booking.seats());
        List<R> results =
            cluster.collect(stage(rows, booking.seats(), plan, single, ScalaBridge.anyTag()));
        if (!results.isEmpty()) {
          return results;
        }
      }
      LOG.info("Spark put too many ranks on one executor, as another was busy. Trying again.");
      queue.sleep(Duration.ofMillis(backoff));
      seating = cluster.awaitSeating(OptionalInt.of(count));
    }
  }

  public <R> RDD<R> mapPartitions(RankFunction<T, Iterator<R>> function, ClassTag<R> tag) {
    requireNonNull(function, "The function is null.");
    Cluster cluster = cluster();
    Seating seating = cluster.awaitSeating(ranks);
    int count = ranks.orElse(seating.defaultRanks());
    List<Seat> seats = seating.choose(count, Set.of());
    RDD<T> rows = unchecked(() -> input.partitioned(count));
    // This stage cannot be resubmitted, so Spark itself must keep two ranks off one GPU.
    Optional<ResourceProfile> profile = cluster.wholeGpuProfile(rows);
    RDD<R> stage =
        stage(rows, seats, cluster.planForLazy(seating, seats, profile.isPresent()), function, tag);
    return profile.map(stage::withResources).orElse(stage);
  }

  private Cluster cluster() {
    return new Cluster(input.context(), input.options().with(overrides));
  }

  private static <T, R> RDD<R> stage(
      RDD<T> rows,
      List<Seat> seats,
      Plan plan,
      RankFunction<T, Iterator<R>> function,
      ClassTag<R> tag) {
    return new PinnedRdd<>(rows, seats)
        .barrier()
        .mapPartitions(new RankTask<>(plan, function), false, tag);
  }

  /** Scala code throws checked exceptions that it does not declare. */
  private static <V> V unchecked(Callable<V> step) {
    try {
      return step.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new LockstepException("Cannot prepare the job's input: " + e.getMessage(), e);
    }
  }
}
