package dev.lockstep.internal.spark;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.RankLostException;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.IntConsumer;
import org.apache.spark.FetchFailed;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.FetchFailedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call of {@code run}: it submits the stage until it is well placed, and again after a loss.
 */
final class Run<R> {
  private static final Logger LOG = LoggerFactory.getLogger(Run.class);
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long LONGEST_BACKOFF_MILLIS = 5000;

  /** A rank can notice a loss before the driver does. */
  private static final Duration AFTER_LOSS = Duration.ofSeconds(1);

  /** What a run does on the seats that it has booked. */
  interface Script<R> {
    /** Comes before each attempt's booking. */
    default void prepare(int ranks) {}

    /** Returns by rank the seats whose memory it needs, or nothing if any will do. */
    default List<Seat> near(Seating offered, int ranks) {
      return List.of();
    }

    /** Returns the ids of the resident data that it runs over. */
    default Set<Long> data() {
      return Set.of();
    }

    /** Returns nothing if the ranks could not have their seats. */
    List<R> play(List<Seat> seats, Stage<R> stage);
  }

  /** Runs a barrier stage on the booked seats. */
  interface Stage<R> {
    <T> List<R> run(RDD<T> rows, RankFunction<T, Iterator<R>> function);

    /** With no rows, and each rank on its seat's own GPU, whichever Spark gives its task. */
    List<R> runOnSeats(RankFunction<Object, Iterator<R>> function);

    /** The same, for a stage after which the seats are still needed. */
    <V> List<V> prepareOnSeats(RankFunction<Object, Iterator<V>> function);

    /** Returns what ends a wait for other jobs. */
    Watch queueWatch();

    /** Throws if the run was cancelled while it had no other Spark job. */
    void checkCancelled();
  }

  private final Cluster cluster;
  private final Options options;
  private final Script<R> script;
  private final QueuedJob queued;
  private final Muster muster;
  private byte @Nullable [] checkpoint;

  Run(Cluster cluster, String name, Script<R> script) {
    this.cluster = cluster;
    this.options = cluster.options();
    this.script = script;
    this.queued = new QueuedJob(cluster.context(), name);
    this.muster = cluster.muster(queued::around);
  }

  List<R> toEnd(OptionalInt ranks) {
    boolean succeeded = false;
    try (queued;
        muster) {
      List<R> results = attempts(ranks);
      succeeded = true;
      return results;
    } catch (LockstepException e) {
      announce(e);
      throw e;
    } catch (Exception e) { // Scala throws checked ones that it does not declare.
      Interrupts.check(e);
      throw e;
    } finally {
      if (!options.get(Setting.TRACE).isEmpty()) {
        RunListeners.of(cluster.context()).awaitTrace(succeeded);
      }
    }
  }

  private void announce(LockstepException failure) {
    RunListeners.of(cluster.context()).failed(String.valueOf(failure.getMessage()));
  }

  private List<R> attempts(OptionalInt ranks) {
    Seating seating = muster.await(ranks);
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
        announce(loss);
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
      ((MapOutputTrackerMaster) cluster.context().env().mapOutputTracker())
          .removeOutputsOnExecutor(fetch.bmAddress().executorId());
    }
  }

  /** Results depend on the number of ranks, so it waits for as many unless told otherwise. */
  private Seating reseat(int fewest, RankLostException loss) {
    try {
      queueWatch().start("the driver to learn of a loss").sleep(AFTER_LOSS);
      return muster.await(OptionalInt.of(fewest));
    } catch (LockstepTimeoutException | IllegalArgumentException shortage) {
      throw new RankLostException(
          "%s No new attempt could start: %s To go on with fewer ranks, set %s."
              .formatted(loss.getMessage(), shortage.getMessage(), Setting.MIN_RANKS),
          loss);
    }
  }

  /** A preferred location is only a hint, so a stage that Spark put elsewhere is run again. */
  private List<R> attempt(int number, Seating first, int count) {
    script.prepare(count);
    Wait queue =
        queueWatch().start("%d ranks' executors to be free at the same time".formatted(count));
    Seating seating = first;
    for (long backoff = FIRST_BACKOFF_MILLIS;
        ;
        backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MILLIS)) {
      List<R> results = submit(number, seating, count);
      if (!results.isEmpty()) {
        return results;
      }
      LOG.info("The ranks' executors were busy or gone. Placing them again.");
      queue.sleep(Duration.ofMillis(backoff));
      seating = muster.await(OptionalInt.of(count));
    }
  }

  /** Returns nothing if the ranks could not have their seats. */
  private List<R> submit(int number, Seating seating, int count) {
    List<Seat> near = script.near(seating, count);
    try (SeatQueue.Booking booking =
        cluster.book(seating, count, near, script.data(), queueWatch())) {
      List<Seat> seats = booking.seats();
      queued.check();
      cluster.introduce(seats);
      return booking.hasWaited() && !cluster.stillHas(seats)
          ? List.of()
          : script.play(seats, new Booked(number, seating, booking));
    }
  }

  private Watch queueWatch() {
    return queued.around(cluster.queueWatch());
  }

  /** Makes a function whose results any serialiser can take to the driver. */
  private record Packing<T, V>(RankFunction<T, Iterator<V>> function)
      implements RankFunction<T, Iterator<@Nullable Object>> {
    @Override
    public Iterator<@Nullable Object> call(Communicator comm, Iterator<T> rows) throws Exception {
      List<@Nullable Object> packed = new ArrayList<>();
      function
          .call(comm, rows)
          .forEachRemaining(result -> packed.add(RankResult.pack(result, SparkEnv.get())));
      return packed.iterator();
    }
  }

  private final class Booked implements Stage<R> {
    private final int attempt;
    private final Seating seating;
    private final SeatQueue.Booking booking;
    private final List<Seat> seats;

    Booked(int attempt, Seating seating, SeatQueue.Booking booking) {
      this.attempt = attempt;
      this.seating = seating;
      this.booking = booking;
      this.seats = booking.seats();
    }

    @Override
    public Watch queueWatch() {
      return Run.this.queueWatch();
    }

    @Override
    public void checkCancelled() {
      queued.check();
    }

    @Override
    public <T> List<R> run(RDD<T> rows, RankFunction<T, Iterator<R>> function) {
      return collect(rows, function, false, booking::returned);
    }

    @Override
    public List<R> runOnSeats(RankFunction<Object, Iterator<R>> function) {
      return collect(noRows(), function, true, booking::returned);
    }

    @Override
    public <V> List<V> prepareOnSeats(RankFunction<Object, Iterator<V>> function) {
      return collect(noRows(), function, true, rank -> {});
    }

    private RDD<Object> noRows() {
      return JavaSparkContext.fromSparkContext(cluster.context())
          .parallelize(List.of(), seats.size())
          .rdd();
    }

    @SuppressWarnings("unchecked") // The function returned them.
    private <T, V> List<V> collect(
        RDD<T> rows,
        RankFunction<T, Iterator<V>> function,
        boolean exactGpus,
        IntConsumer returned) {
      try (RunDesk.Inbox inbox = cluster.openInbox()) {
        Plan plan =
            cluster.planForRun(
                seating, seats, exactGpus, new Attempt(attempt, inbox.id(), checkpoint));
        RDD<@Nullable Object> stage =
            cluster.onOwnExecutors(
                Job.stage(rows, seats, plan, new Packing<>(function), ScalaBridge.anyTag()));
        try {
          return new StageRunner<>(
                  cluster,
                  cluster.isDynamic() ? new LateBarrierRdd<>(stage, seats) : stage,
                  seats,
                  returned,
                  inbox,
                  queued::check)
              .collect().stream()
                  .map(result -> (V) RankResult.unpack(result, cluster.context()))
                  .toList();
        } finally {
          checkpoint = inbox.checkpoint().orElse(checkpoint);
        }
      }
    }
  }
}
