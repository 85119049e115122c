package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.Shard;
import dev.lockstep.barrier.RowKey;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Threads;
import dev.lockstep.internal.Units;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.rank.BlockMover;
import dev.lockstep.internal.rank.Depot;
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
public final class Residency<T, S extends Serializable> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Residency.class);
  private static final Cleaner CLEANER = Cleaner.create(body -> Threads.create("cleaner", body));

  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  private final String name;
  private final Cluster cluster;
  private final Input<T> input;
  private final @Nullable RowKey<T> key;

  private final Release release;
  private final Cleaner.Cleanable cleanable;
  private final Copies<S> copies = new Copies<>();
  private final PartitionLoader<T, S> loader;
  private @Nullable RDD<T> rows;
  private int round;
  private long shuffleEpoch;
  private long moves;
  private boolean balanced;
  private boolean loggedSpill;

  /** By rank. */
  private volatile List<Seat> seats = List.of();

  private volatile long bytes;

  /** A loss may since have left it with fewer. */
  private volatile int firstRanks;

  /** It must not refer to the residency, or a forgotten one would never be collected. */
  private record Release(
      SparkContext context, DepotDesk desk, long data, ExecutorHold hold, AtomicBoolean closed)
      implements Runnable {
    @Override
    public void run() {
      if (context.isStopped()) {
        return;
      }
      if (!closed.get()) {
        LOG.warn("Resident data was never closed, and is now freed. Use try-with-resources.");
      }
      desk.keepOnly(data, Depot.LAST_ROUND, LongStream.empty(), true);
      hold.close();
    }
  }

  private Residency(Job<T> job, @Nullable RowKey<T> key, PartitionLoader<T, S> loader) {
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
  public static <T, S extends Serializable> Residency<T, S> load(
      Job<T> job, @Nullable RowKey<T> key, PartitionLoader<T, S> loader) {
    return JobLabel.during(
        job.input().context(),
        job.name() + ": load",
        () -> loadAll(new Residency<>(job, key, loader), job.ranks()));
  }

  private static <T, S extends Serializable> Residency<T, S> loadAll(
      Residency<T, S> data, OptionalInt ranks) {
    try {
      new Run<Boolean>(
              data.cluster,
              data.name,
              (seats, stage) -> data.settle(seats, stage) ? List.of(true) : List.of())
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
    return seats.size();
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
    return copies.firsts().stream().map(Copy::summary).toList();
  }

  /**
   * The function is made for each attempt, since a partition that is loaded again may differ.
   *
   * @param description for Spark's list of jobs
   */
  public <R> List<R> run(
      String description,
      List<Residency<?, ?>> others,
      Function<List<S>, ShardFunction<List<Shard>, R>> function) {
    List<Residency<?, ?>> all = Stream.concat(Stream.of(this), others.stream()).toList();
    all.forEach(this::checkRunsWith);
    Run.Script<R> script =
        new Run.Script<>() {
          @Override
          public List<Seat> near(Seating offered, int ranks) {
            return offered.keeping(seats, ranks);
          }

          @Override
          public Set<Long> data() {
            return all.stream().map(data -> data.release.data).collect(Collectors.toSet());
          }

          @Override
          public List<R> play(List<Seat> booked, Run.Stage<R> stage) {
            if (!all.stream().allMatch(data -> data.settle(booked, stage))) {
              return List.of();
            }
            List<Seat> layout = layout();
            if (others.stream().anyMatch(other -> other.layout().size() == layout.size())
                && !all.stream().allMatch(data -> data.align(layout, stage))) {
              return List.of();
            }
            List<Manifest> manifests = all.stream().map(Residency::manifest).toList();
            return stage.runOnSeats(
                new ShardTask<>(booked, manifests, function.apply(summaries())));
          }
        };
    return JobLabel.during(
        cluster.context(),
        description,
        () -> new Run<>(cluster, name, script).toEnd(OptionalInt.of(cluster.ranksFor(seats))));
  }

  @Override
  public void close() {
    release.closed.set(true);
    cleanable.clean();
  }

  private void checkRunsWith(Residency<?, ?> other) {
    if (other.release.closed.get()) {
      throw new IllegalStateException("The resident data is closed. Close it after its last run.");
    }
    if (other.firstRanks != firstRanks) {
      throw new IllegalArgumentException(
          "Resident data on %d rank(s) cannot run with data on %d. Load both with the same ranks()."
              .formatted(firstRanks, other.firstRanks));
    }
  }

  /** Loads what these seats lack, and evens them out. Returns false if they could not be had. */
  private synchronized boolean settle(List<Seat> wanted, Run.Stage<?> stage) {
    wanted.forEach(seat -> release.hold.add(seat.executor()));
    RDD<T> source = reseat(wanted);
    loadMissing(source, stage);
    if (!balanced && key == null && source.partitioner().isEmpty()) {
      boolean maySplit = !loader.prefersWholePartitions() || source.getNumPartitions() < ranks();
      try {
        if (!move(Balancer.plan(copies.all(), seats, maySplit), stage)) {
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

  /** Returns by partition the seat of its first block. */
  private synchronized List<Seat> layout() {
    return copies.firsts().stream().map(Copy::seat).toList();
  }

  private synchronized Manifest manifest() {
    return Manifest.of(release.data, seats, copies.all());
  }

  private long spilledBytes() {
    return copies.all().stream().mapToLong(copy -> copy.size().spilled()).sum();
  }

  private void loadMissing(RDD<T> source, Run.Stage<?> stage) {
    if (copies.size() == source.getNumPartitions()) {
      return;
    }
    balanced = false;
    List<Seat> byPartition = plan(source);
    Map<Integer, Integer> failures = new HashMap<>();
    Wait stalled = null;
    while (copies.size() < byPartition.size()) {
      int before = copies.size();
      loadRound(source, byPartition, failures, stalled != null && before > 0, stage);
      cluster.checkStillHas(seats);
      if (copies.size() > before || stalled == null) {
        stalled = stage.queueWatch().start("the ranks' executors to have a free task slot");
      } else {
        stalled.sleep(RETRY_PAUSE);
      }
    }
  }

  private void warnOfEmptyRanks() {
    long filled =
        copies.all().stream().filter(copy -> copy.bytes() > 0).map(Copy::seat).distinct().count();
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
   * Returns false if the ranks could not have their seats.
   */
  private synchronized boolean align(List<Seat> byPartition, Run.Stage<?> stage) {
    return key != null
        || copies.size() != byPartition.size()
        || move(
            copies.all().stream()
                .filter(copy -> !copy.seat().equals(byPartition.get(copy.partition())))
                .map(
                    copy ->
                        new Balancer.Piece(
                            copy,
                            0,
                            Long.MAX_VALUE,
                            seats.indexOf(byPartition.get(copy.partition()))))
                .toList(),
            stage);
  }

  /** Returns false if the ranks could not have their seats. */
  private boolean move(List<Balancer.Piece> pieces, Run.Stage<?> stage) {
    if (pieces.isEmpty()) {
      return true;
    }
    int number = round++;
    List<BlockMover.Move> plan = new ArrayList<>();
    for (Balancer.Piece piece : pieces) {
      Copy<?> copy = piece.copy();
      plan.add(
          new BlockMover.Move(
              copy.partition(),
              seats.indexOf(copy.seat()),
              copy.storeKey(release.data),
              piece.from(),
              piece.to(),
              piece.rank(),
              new Depot.Key(release.data, number, --moves)));
    }
    try {
      List<byte[]> byRank =
          stage.prepareOnSeats(
              new ShardTask<>(
                  seats, List.of(), new MoveTask(release.data, plan, cluster.options())));
      copies.replace(
          release.data,
          byRank.stream()
              .flatMap(moved -> Bytes.<ArrayList<BlockMover.Moved>>read(moved).stream())
              .toList(),
          seats);
      return !byRank.isEmpty();
    } finally {
      sweep(true);
    }
  }

  /** Returns a seat for each partition. */
  private List<Seat> plan(RDD<T> source) {
    int partitions = source.getNumPartitions();
    if (key != null) {
      return IntStream.range(0, partitions).mapToObj(p -> seats.get(p % ranks())).toList();
    }
    return Spreader.spread(
        partitions,
        seats,
        copies.firsts().stream().collect(Collectors.toMap(Copy::partition, Copy::seat)),
        partition -> Lineage.locate(source, partition));
  }

  /** Forgets the copies that are of no use on these seats. */
  private RDD<T> reseat(List<Seat> wanted) {
    int before = copies.size();
    if (rows == null || (key != null && wanted.size() != seats.size())) {
      copies.clear();
      rows =
          Job.prepare(
              () -> key == null ? input.whole() : KeyedRows.of(input.whole(), key, wanted.size()));
    }
    List<Seat> earlier = seats;
    seats = wanted;
    copies.reseat(copy -> homeOf(copy, earlier.indexOf(copy.seat())));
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

  /** Returns the seat that can use a copy where it is. {@code rank} had it before. */
  private Optional<Seat> homeOf(Copy<S> copy, int rank) {
    List<Seat> allowed = key == null ? seats : List.of(seats.get(copy.partition() % ranks()));
    // Two pieces of a partition must not meet on a rank, with a gap between them.
    Stream<Seat> others =
        Stream.concat(
            seats.stream().skip(rank).limit(1), allowed.stream().filter(seat -> copy.whole()));
    return Stream.concat(Stream.of(copy.seat()), others)
        .filter(seat -> allowed.contains(seat) && copy.seat().sharesMemoryWith(seat))
        .findFirst();
  }

  /** Computed again, such partitions may trade rows with those that were kept. */
  private static boolean isIndeterminate(RDD<?> source) {
    return source.outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE());
  }

  private void sweep(boolean wait) {
    bytes = copies.all().stream().mapToLong(Copy::bytes).sum();
    release.desk.keepOnly(
        release.data, round - 1, copies.all().stream().mapToLong(Copy::attempt), wait);
  }

  private void loadRound(
      RDD<T> source,
      List<Seat> byPartition,
      Map<Integer, Integer> failures,
      boolean paced,
      Run.Stage<?> stage) {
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
    if (outcome instanceof Copy<?> copy) {
      copies.add((Copy<S>) copy);
    } else if (outcome instanceof LoadTask.Misplaced misplaced
        && misplaced.afterFailure()
        && failures.merge(outcome.partition(), 1, Integer::sum) >= cluster.maxFailures()) {
      throw new LockstepException(
          "Loading partition %d failed %d times (spark.task.maxFailures). The driver's log has the causes."
              .formatted(outcome.partition(), cluster.maxFailures()));
    }
  }
}
