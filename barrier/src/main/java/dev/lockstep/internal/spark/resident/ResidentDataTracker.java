package dev.lockstep.internal.spark.resident;

import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.Shard;
import dev.lockstep.barrier.RowKey;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.resident.BlockMover;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.input.Input;
import dev.lockstep.internal.spark.input.KeyedRows;
import dev.lockstep.internal.spark.job.JobRunner;
import dev.lockstep.internal.spark.job.JobSpec;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.rpc.DepotDesk;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.ExecutorKeepAlive;
import dev.lockstep.internal.spark.shim.JobLabel;
import dev.lockstep.internal.spark.shim.Lineage;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.Threads;
import dev.lockstep.internal.util.Units;
import java.io.Serializable;
import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver's record of resident data: which copy of each partition counts, and where it is.
 * Thread safe.
 */
public final class ResidentDataTracker<T, S extends Serializable> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ResidentDataTracker.class);
  private static final Cleaner CLEANER = Cleaner.create(body -> Threads.create("cleaner", body));

  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  private final String name;
  private final ClusterView cluster;
  private final Input<T> input;
  private final @Nullable RowKey<T> key;

  private final Release release;
  private final Cleaner.Cleanable cleanable;
  private final PartitionStatuses<S> copies = new PartitionStatuses<>();
  private final PartitionLoader<T, S> loader;
  private @Nullable RDD<T> rows;
  private int round;
  private long shuffleEpoch;
  private long moves;
  private boolean balanced;
  private boolean loggedSpill;

  /** By rank. */
  private volatile List<RankSlot> slots = List.of();

  private volatile long bytes;

  /** A loss may since have left it with fewer. */
  private volatile int firstRanks;

  /** It must not refer to the tracker, or a forgotten one would never be collected. */
  private record Release(
      SparkContext context, DepotDesk desk, long data, ExecutorKeepAlive hold, AtomicBoolean closed)
      implements Runnable {
    @Override
    public void run() {
      if (context.isStopped()) {
        return;
      }
      if (!closed.get()) {
        LOG.warn("Resident data was never closed, and is now freed. Use try-with-resources.");
      }
      desk.keepOnly(data, ResidentStore.LAST_ROUND, LongStream.empty(), true);
      hold.close();
    }
  }

  private ResidentDataTracker(
      JobSpec<T> job, @Nullable RowKey<T> key, PartitionLoader<T, S> loader) {
    this.name = job.name();
    this.cluster = job.cluster();
    this.input = job.input();
    this.key = key;
    this.loader = loader;
    this.release =
        new Release(
            input.context(),
            cluster.depots(),
            cluster.depots().open(),
            cluster.hold(),
            new AtomicBoolean());
    this.cleanable = CLEANER.register(this, release);
  }

  /** Loads a job's input now. */
  public static <T, S extends Serializable> ResidentDataTracker<T, S> load(
      JobSpec<T> job, @Nullable RowKey<T> key, PartitionLoader<T, S> loader) {
    return JobLabel.during(
        job.input().context(),
        job.name() + ": load",
        () -> loadAll(new ResidentDataTracker<>(job, key, loader), job.ranks()));
  }

  private static <T, S extends Serializable> ResidentDataTracker<T, S> loadAll(
      ResidentDataTracker<T, S> data, OptionalInt ranks) {
    try {
      new JobRunner<Boolean>(
              data.cluster,
              data.name,
              (slots, stage) -> data.settle(slots, stage) ? List.of(true) : List.of())
          .toEnd(ranks);
      data.firstRanks = data.ranks();
      return data;
    } catch (RuntimeException | Error e) {
      Cleanup.after(e, data::close);
      throw e;
    }
  }

  /** Counts the data sets of this process. */
  public static long loadsStarted() {
    return DepotDesk.opened();
  }

  public int ranks() {
    return slots.size();
  }

  public long bytes() {
    return bytes;
  }

  /** Returns whether some of it did not fit on its device. */
  public synchronized boolean hasSpilled() {
    return spilledBytes() > 0;
  }

  /** Returns whether it is on the CPU backend though no option asked for that. */
  public boolean lacksGpus() {
    return cluster.backend().equals("cpu")
        && cluster.options().get(Setting.BACKEND).equals(Setting.AUTO);
  }

  /** Returns what the loader said of each partition. */
  public synchronized List<S> summaries() {
    return copies.firsts().stream().map(PartitionStatus::summary).toList();
  }

  /**
   * The function is made for each attempt, since a partition that is loaded again may differ.
   *
   * @param description for Spark's list of jobs
   */
  public <R> List<R> run(
      String description,
      List<ResidentDataTracker<?, ?>> others,
      Function<List<S>, ShardFunction<List<Shard>, R>> function) {
    List<ResidentDataTracker<?, ?>> all = Stream.concat(Stream.of(this), others.stream()).toList();
    all.forEach(this::checkRunsWith);
    JobRunner.Script<R> script =
        new JobRunner.Script<>() {
          @Override
          public List<RankSlot> near(SlotOffers offered, int ranks) {
            return offered.keeping(slots, ranks);
          }

          @Override
          public Set<Long> data() {
            return all.stream().map(data -> data.release.data).collect(Collectors.toSet());
          }

          @Override
          public List<R> play(List<RankSlot> booked, JobRunner.Stage<R> stage) {
            if (!all.stream().allMatch(data -> data.settle(booked, stage))) {
              return List.of();
            }
            List<RankSlot> layout = layout();
            if (others.stream().anyMatch(other -> other.layout().size() == layout.size())
                && !all.stream().allMatch(data -> data.align(layout, stage))) {
              return List.of();
            }
            List<ShardAssignment> assignments =
                all.stream().map(ResidentDataTracker::assignment).toList();
            return stage.runOnSlots(
                new ShardTask<>(booked, assignments, function.apply(summaries())));
          }
        };
    return JobLabel.during(
        cluster.context(),
        description,
        () ->
            new JobRunner<>(cluster, name, script).toEnd(OptionalInt.of(cluster.ranksFor(slots))));
  }

  @Override
  public void close() {
    release.closed.set(true);
    cleanable.clean();
  }

  private void checkRunsWith(ResidentDataTracker<?, ?> other) {
    if (other.release.closed.get()) {
      throw new IllegalStateException("The resident data is closed. Close it after its last run.");
    }
    if (other.firstRanks != firstRanks) {
      throw new IllegalArgumentException(
          "Resident data on %d rank(s) cannot run with data on %d. Load both with the same ranks()."
              .formatted(firstRanks, other.firstRanks));
    }
  }

  /** Loads what these slots lack, and evens them out. Returns false if they could not be had. */
  private synchronized boolean settle(List<RankSlot> wanted, JobRunner.Stage<?> stage) {
    wanted.forEach(slot -> release.hold.add(slot.executor()));
    RDD<T> source = reassign(wanted);
    loadMissing(source, stage);
    if (!balanced && key == null && source.partitioner().isEmpty()) {
      boolean maySplit = !loader.prefersWholePartitions() || source.getNumPartitions() < ranks();
      try {
        if (!move(Balancer.plan(copies.all(), slots, maySplit), stage)) {
          return false;
        }
      } catch (OutOfDeviceMemoryException e) {
        LOG.warn("{}: the ranks stay uneven, for lack of room: {}", name, e.getMessage());
      }
      warnOfEmptyRanks();
    }
    balanced = true;
    if (!loggedSpill && spilledBytes() > 0) {
      loggedSpill = true;
      LOG.warn(
          "{}: {} of {} did not fit on the devices, and is read from host memory in each pass. Add"
              + " ranks, or raise {}.",
          name,
          Units.size(spilledBytes()),
          Units.size(bytes),
          Setting.MAX_DEVICE_MEMORY);
    }
    return true;
  }

  /** Returns by partition the slot of its first block. */
  private synchronized List<RankSlot> layout() {
    return copies.firsts().stream().map(PartitionStatus::slot).toList();
  }

  private synchronized ShardAssignment assignment() {
    return ShardAssignment.of(release.data, slots, copies.all());
  }

  private long spilledBytes() {
    return copies.all().stream().mapToLong(copy -> copy.size().spilled()).sum();
  }

  private void loadMissing(RDD<T> source, JobRunner.Stage<?> stage) {
    if (copies.size() == source.getNumPartitions()) {
      return;
    }
    balanced = false;
    List<RankSlot> byPartition = plan(source);
    Map<Integer, Integer> failures = new HashMap<>();
    Wait stalled = null;
    while (copies.size() < byPartition.size()) {
      int before = copies.size();
      loadRound(source, byPartition, failures, stalled != null && before > 0, stage);
      cluster.checkStillHas(slots);
      if (copies.size() > before || stalled == null) {
        stalled = stage.queuePolicy().start("the ranks' executors to have a free task slot");
      } else {
        stalled.sleep(RETRY_PAUSE);
      }
    }
  }

  private void warnOfEmptyRanks() {
    long filled =
        copies.all().stream()
            .filter(copy -> copy.bytes() > 0)
            .map(PartitionStatus::slot)
            .distinct()
            .count();
    if (filled < ranks() && bytes > 0 && loader.prefersWholePartitions()) {
      LOG.warn(
          "{}: only {} of {} ranks have data, since a block cannot be split. Add smaller blocks, or"
              + " repartition the input.",
          name,
          filled,
          ranks());
    }
  }

  /**
   * Puts partitions of one number on one rank, since data sets from one input may be used in pairs.
   * Returns false if the ranks could not have their slots.
   */
  private synchronized boolean align(List<RankSlot> byPartition, JobRunner.Stage<?> stage) {
    return key != null
        || copies.size() != byPartition.size()
        || move(
            copies.all().stream()
                .filter(copy -> !copy.slot().equals(byPartition.get(copy.partition())))
                .map(
                    copy ->
                        new Balancer.Piece(
                            copy,
                            0,
                            Long.MAX_VALUE,
                            slots.indexOf(byPartition.get(copy.partition()))))
                .toList(),
            stage);
  }

  /** Returns false if the ranks could not have their slots. */
  private boolean move(List<Balancer.Piece> pieces, JobRunner.Stage<?> stage) {
    if (pieces.isEmpty()) {
      return true;
    }
    int number = round++;
    List<BlockMover.Move> plan = new ArrayList<>();
    for (Balancer.Piece piece : pieces) {
      PartitionStatus<?> copy = piece.copy();
      plan.add(
          new BlockMover.Move(
              copy.partition(),
              slots.indexOf(copy.slot()),
              copy.storeKey(release.data),
              piece.from(),
              piece.to(),
              piece.rank(),
              new ResidentStore.Key(release.data, number, --moves)));
    }
    try {
      List<byte[]> byRank =
          stage.prepareOnSlots(
              new ShardTask<>(
                  slots, List.of(), new MoveTask(release.data, plan, cluster.options())));
      copies.replace(
          release.data,
          byRank.stream()
              .flatMap(moved -> JavaSerde.<ArrayList<BlockMover.Moved>>read(moved).stream())
              .toList(),
          slots);
      return !byRank.isEmpty();
    } finally {
      sweep(true);
    }
  }

  /** Returns a slot for each partition. */
  private List<RankSlot> plan(RDD<T> source) {
    int partitions = source.getNumPartitions();
    if (key != null) {
      return IntStream.range(0, partitions).mapToObj(p -> slots.get(p % ranks())).toList();
    }
    return PartitionAssigner.spread(
        partitions,
        slots,
        copies.firsts().stream()
            .collect(Collectors.toMap(PartitionStatus::partition, PartitionStatus::slot)),
        partition -> Lineage.locate(source, partition));
  }

  /** Forgets the copies that are of no use on these slots. */
  private RDD<T> reassign(List<RankSlot> wanted) {
    int before = copies.size();
    if (rows == null || (key != null && wanted.size() != slots.size())) {
      copies.clear();
      rows =
          JobSpec.prepare(
              () -> key == null ? input.whole() : KeyedRows.of(input.whole(), key, wanted.size()));
    }
    List<RankSlot> earlier = slots;
    slots = wanted;
    copies.reassign(copy -> homeOf(copy, earlier.indexOf(copy.slot())));
    if (copies.size() < before) {
      if (isIndeterminate(rows)) {
        copies.clear();
      }
      sweep(true);
      LOG.warn(
          "{}: {} partition(s) are loaded again, as their ranks have moved. What runs wrote into"
              + " them is gone.",
          name,
          before - copies.size());
    }
    return rows;
  }

  /** Returns the slot that can use a copy where it is. {@code rank} had it before. */
  private Optional<RankSlot> homeOf(PartitionStatus<S> copy, int rank) {
    List<RankSlot> allowed = key == null ? slots : List.of(slots.get(copy.partition() % ranks()));
    // Two pieces of a partition must not meet on a rank, with a gap between them.
    Stream<RankSlot> others =
        Stream.concat(
            slots.stream().skip(rank).limit(1), allowed.stream().filter(slot -> copy.whole()));
    return Stream.concat(Stream.of(copy.slot()), others)
        .filter(slot -> allowed.contains(slot) && copy.slot().sharesMemoryWith(slot))
        .findFirst();
  }

  /** Computed again, such partitions may trade rows with those that were kept. */
  private static boolean isIndeterminate(RDD<?> source) {
    return source.outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE());
  }

  private void sweep(boolean wait) {
    bytes = copies.all().stream().mapToLong(PartitionStatus::bytes).sum();
    release.desk.keepOnly(
        release.data, round - 1, copies.all().stream().mapToLong(PartitionStatus::attempt), wait);
  }

  private void loadRound(
      RDD<T> source,
      List<RankSlot> byPartition,
      Map<Integer, Integer> failures,
      boolean paced,
      JobRunner.Stage<?> stage) {
    List<Integer> missing =
        IntStream.range(0, byPartition.size()).filter(p -> !copies.has(p)).boxed().toList();
    LoadTask.Round next =
        new LoadTask.Round(
            release.data,
            round++,
            byPartition,
            key != null,
            new HashMap<>(failures),
            cluster.options(),
            cluster.backend(),
            cluster.gpusAssigned());
    boolean adds = copies.size() > 0;
    try {
      new LoadJob<>(cluster, source, next, loader)
          .run(missing, paced, stage::checkCancelled, outcome -> take(outcome, failures));
    } finally {
      // The epoch moves when shuffle output is lost, and when a shuffle ends.
      long now = ((MapOutputTrackerMaster) source.context().env().mapOutputTracker()).getEpoch();
      if (adds && now != shuffleEpoch && isIndeterminate(source)) {
        copies.clear();
      }
      shuffleEpoch = now;
      sweep(false);
    }
  }

  /** Spark can bar a task from its executor after a failure, so the next round makes the retry. */
  @SuppressWarnings("unchecked") // The task made it with this data's loader.
  private void take(LoadTask.Outcome outcome, Map<Integer, Integer> failures) {
    if (outcome instanceof PartitionStatus<?> copy) {
      copies.add((PartitionStatus<S>) copy);
    } else if (outcome instanceof LoadTask.Misplaced misplaced
        && misplaced.afterFailure()
        && failures.merge(outcome.partition(), 1, Integer::sum) >= cluster.maxFailures()) {
      throw new LockstepException(
          "Loading partition %d failed %d times (spark.task.maxFailures). The driver's log has the causes."
              .formatted(outcome.partition(), cluster.maxFailures()));
    }
  }
}
