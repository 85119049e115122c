package dev.lockstep.internal.spark.job;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.RankLostException;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.ExecutorAwaiter;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotAllocator;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.rpc.DriverEndpoint;
import dev.lockstep.internal.spark.serde.RankResult;
import dev.lockstep.internal.spark.shim.Interrupts;
import dev.lockstep.internal.spark.shim.LateBarrierRdd;
import dev.lockstep.internal.spark.shim.QueuedJob;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.spark.task.RpcDriverClient;
import dev.lockstep.internal.spark.task.StageSpec;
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
public final class JobRunner<R> {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long LONGEST_BACKOFF_MILLIS = 5000;

  /** A rank can notice a loss before the driver does. */
  private static final Duration AFTER_LOSS = Duration.ofSeconds(1);

  /** What a run does on the slots that it has booked. */
  public interface Script<R> {
    /** Comes before each attempt's booking. */
    default void prepare(int ranks) {}

    /** Returns by rank the slots whose memory it needs, or nothing if any will do. */
    default List<RankSlot> near(SlotOffers offered, int ranks) {
      return List.of();
    }

    /** Returns the ids of the resident data that it runs over. */
    default Set<Long> data() {
      return Set.of();
    }

    /** Returns nothing if the ranks could not have their slots. */
    List<R> play(List<RankSlot> slots, Stage<R> stage);
  }

  /** Runs a barrier stage on the booked slots. */
  public interface Stage<R> {
    <T> List<R> run(RDD<T> rows, RankFunction<T, Iterator<R>> function);

    /** With no rows, and each rank on its slot's own GPU, whichever Spark gives its task. */
    List<R> runOnSlots(RankFunction<Object, Iterator<R>> function);

    /** The same, for a stage after which the slots are still needed. */
    <V> List<V> prepareOnSlots(RankFunction<Object, Iterator<V>> function);

    /** Returns what ends a wait for other jobs. */
    WaitPolicy queuePolicy();

    /** Throws if the run was cancelled while it had no other Spark job. */
    void checkCancelled();
  }

  private final ClusterView cluster;
  private final Options options;
  private final Script<R> script;
  private final QueuedJob queued;
  private final ExecutorAwaiter awaiter;
  private byte @Nullable [] checkpoint;

  public JobRunner(ClusterView cluster, String name, Script<R> script) {
    this.cluster = cluster;
    this.options = cluster.options();
    this.script = script;
    this.queued = new QueuedJob(cluster.context(), name);
    this.awaiter = cluster.awaiter(queued::around);
  }

  public List<R> toEnd(OptionalInt ranks) {
    boolean succeeded = false;
    try (queued;
        awaiter) {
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
    SlotOffers offers = awaiter.await(ranks);
    int count = ranks.orElse(offers.defaultRanks());
    int attempts = options.get(Setting.MAX_ATTEMPTS);
    for (int attempt = 0; ; attempt++) {
      try {
        return attempt(attempt, offers, count);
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
        boolean wasSpread = count <= offers.defaultRanks();
        int fewest = Math.min(count, options.get(Setting.MIN_RANKS).orElse(count));
        offers = reassign(fewest, loss);
        count =
            Math.max(
                fewest, Math.min(count, wasSpread ? offers.defaultRanks() : offers.slots().size()));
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
  private SlotOffers reassign(int fewest, RankLostException loss) {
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
  private List<R> attempt(int number, SlotOffers first, int count) {
    script.prepare(count);
    Wait queue =
        queuePolicy().start("%d ranks' executors to be free at the same time".formatted(count));
    SlotOffers offers = first;
    for (long backoff = FIRST_BACKOFF_MILLIS;
        ;
        backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MILLIS)) {
      List<R> results = submit(number, offers, count);
      if (!results.isEmpty()) {
        return results;
      }
      LOG.info("The ranks' executors were busy or gone. Placing them again.");
      queue.sleep(Duration.ofMillis(backoff));
      offers = awaiter.await(OptionalInt.of(count));
    }
  }

  /** Returns nothing if the ranks could not have their slots. */
  private List<R> submit(int number, SlotOffers offers, int count) {
    List<RankSlot> near = script.near(offers, count);
    try (SlotAllocator.Booking booking =
        cluster.book(offers, count, near, script.data(), queuePolicy())) {
      List<RankSlot> slots = booking.slots();
      queued.check();
      cluster.introduce(slots);
      return booking.hasWaited() && !cluster.stillHas(slots)
          ? List.of()
          : script.play(slots, new Booked(number, offers, booking));
    }
  }

  private WaitPolicy queuePolicy() {
    return queued.around(cluster.queuePolicy());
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
    private final SlotOffers offers;
    private final SlotAllocator.Booking booking;
    private final List<RankSlot> slots;

    Booked(int attempt, SlotOffers offers, SlotAllocator.Booking booking) {
      this.attempt = attempt;
      this.offers = offers;
      this.booking = booking;
      this.slots = booking.slots();
    }

    @Override
    public WaitPolicy queuePolicy() {
      return JobRunner.this.queuePolicy();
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
    public List<R> runOnSlots(RankFunction<Object, Iterator<R>> function) {
      return collect(noRows(), function, true, booking::returned);
    }

    @Override
    public <V> List<V> prepareOnSlots(RankFunction<Object, Iterator<V>> function) {
      return collect(noRows(), function, true, rank -> {});
    }

    private RDD<Object> noRows() {
      return JavaSparkContext.fromSparkContext(cluster.context())
          .parallelize(List.of(), slots.size())
          .rdd();
    }

    @SuppressWarnings("unchecked") // The function returned them.
    private <T, V> List<V> collect(
        RDD<T> rows,
        RankFunction<T, Iterator<V>> function,
        boolean exactGpus,
        IntConsumer returned) {
      try (DriverEndpoint.Inbox inbox = cluster.openInbox()) {
        StageSpec plan =
            cluster.planForRun(
                offers, slots, exactGpus, new RpcDriverClient(attempt, inbox.id(), checkpoint));
        RDD<@Nullable Object> stage =
            cluster.onOwnExecutors(
                JobSpec.stage(rows, slots, plan, new Packing<>(function), ScalaBridge.anyTag()));
        try {
          return new StageMonitor<>(
                  cluster,
                  cluster.isDynamic() ? new LateBarrierRdd<>(stage, slots) : stage,
                  slots,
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
