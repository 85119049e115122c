package dev.lockstep.internal.spark.resident;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.barrier.RowKey;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.resident.BlockMover;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.attempt.AttemptResult;
import dev.lockstep.internal.spark.attempt.BookedRanks;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.Input;
import dev.lockstep.internal.spark.input.KeyedRows;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import dev.lockstep.internal.spark.shim.scheduler.ShuffleShim;
import dev.lockstep.internal.util.Units;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where the partitions of one resident data set are, and the loads and moves that get them onto a
 * job's slots. A task can run twice, so executors may hold several copies of a partition. This
 * names the one that counts, and has the others freed. Thread safe.
 */
final class DataLayout<T, S extends Serializable> {
  private static final Logger LOG = LoggerFactory.getLogger(DataLayout.class);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  private final JobContext job;
  private final long data;
  private final Input<T> input;
  private final @Nullable RowKey<T> key;
  private final PartitionLoader<T, S> loader;
  private final PartitionStatuses<S> copies = new PartitionStatuses<>();
  private @Nullable RDD<T> rows;

  /** The number of the next round of loading or moving. */
  private int round;

  private long shuffleEpoch;

  /** The last number that a moved copy got in place of a task attempt's. They count down. */
  private long lastMove;

  private boolean balanced;
  private boolean loggedSpill;

  // Read without the lock, which a load holds for long.
  private volatile List<RankSlot> slots = List.of();
  private volatile long bytes;

  DataLayout(
      JobContext job,
      long data,
      Input<T> input,
      @Nullable RowKey<T> key,
      PartitionLoader<T, S> loader) {
    this.job = job;
    this.data = data;
    this.input = input;
    this.key = key;
    this.loader = loader;
  }

  /** Returns the slots by rank. */
  List<RankSlot> slots() {
    return slots;
  }

  long bytes() {
    return bytes;
  }

  synchronized long spilledBytes() {
    return copies.all().stream().mapToLong(copy -> copy.size().spilled()).sum();
  }

  synchronized List<S> summaries() {
    return copies.firsts().stream().map(PartitionStatus::summary).toList();
  }

  /** Returns by partition the slot of its first block. */
  synchronized List<RankSlot> byPartition() {
    return copies.firsts().stream().map(PartitionStatus::slot).toList();
  }

  synchronized ShardAssignment assignment() {
    return ShardAssignment.of(data, slots, copies.all(), loader.columns(summaries()).orElse(null));
  }

  /** Loads what the booked slots lack, evens them out, and returns them. */
  synchronized AttemptResult<List<RankSlot>> placeOn(BookedRanks ranks) {
    RDD<T> source = reassign(ranks.slots());
    loadMissing(source, ranks);
    if (!loggedSpill && spilledBytes() > 0) {
      loggedSpill = true;
      LOG.warn(
          "{}: {} of {} did not fit on the devices, and is read from host memory in each pass. Add"
              + " ranks, or raise {}.",
          job.name(),
          Units.size(spilledBytes()),
          Units.size(bytes),
          Setting.MAX_DEVICE_MEMORY);
    }
    return balanced || key != null || source.partitioner().isDefined()
        ? new AttemptResult.Done<>(slots)
        : balance(source, ranks);
  }

  /** Moves each partition whole to its slot in the list, if the list is of as many. */
  synchronized AttemptResult<List<RankSlot>> align(List<RankSlot> byPartition, BookedRanks ranks) {
    List<Balancer.Piece> pieces = new ArrayList<>();
    if (key == null && copies.size() == byPartition.size()) {
      for (PartitionStatus<S> copy : copies.all()) {
        RankSlot wanted = byPartition.get(copy.partition());
        if (!copy.slot().equals(wanted)) {
          pieces.add(new Balancer.Piece(copy, 0, Long.MAX_VALUE, slots.indexOf(wanted)));
        }
      }
    }
    return move(pieces, ranks);
  }

  /** Forgets the copies that are of no use on these slots, and returns the input for them. */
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
      if (ShuffleShim.isIndeterminate(rows)) {
        copies.clear(); // Computed again, the lost partitions may trade rows with the others.
      }
      freeOthers(true);
      LOG.warn(
          "{}: {} partition(s) are loaded again, as their ranks have moved. What runs wrote into"
              + " them is gone.",
          job.name(),
          before - copies.size());
    }
    return rows;
  }

  /** Returns the slot that can use a copy where it is. {@code rank} had it before. */
  private Optional<RankSlot> homeOf(PartitionStatus<S> copy, int rank) {
    List<RankSlot> allowed = key == null ? slots : List.of(slotByKey(copy.partition()));
    // Two pieces of a partition must not meet on a rank, with a gap between them.
    Stream<RankSlot> others =
        Stream.concat(
            slots.stream().skip(rank).limit(1), allowed.stream().filter(slot -> copy.whole()));
    return Stream.concat(Stream.of(copy.slot()), others)
        .filter(slot -> allowed.contains(slot) && copy.slot().sharesMemoryWith(slot))
        .findFirst();
  }

  private RankSlot slotByKey(int partition) {
    return slots.get(partition % slots.size());
  }

  private void loadMissing(RDD<T> source, BookedRanks ranks) {
    int partitions = source.getNumPartitions();
    if (copies.size() == partitions) {
      return;
    }
    balanced = false;
    List<RankSlot> byPartition =
        key != null
            ? IntStream.range(0, partitions).mapToObj(this::slotByKey).toList()
            : PartitionAssigner.assign(
                partitions,
                slots,
                copies.firsts().stream()
                    .collect(Collectors.toMap(PartitionStatus::partition, PartitionStatus::slot)),
                partition -> Lineage.locate(source, partition));
    Map<Integer, Integer> failures = new HashMap<>();
    Wait stalled = null;
    while (copies.size() < partitions) {
      int before = copies.size();
      loadRound(source, byPartition, failures, stalled != null && before > 0, ranks);
      job.cluster().checkStillHas(slots);
      if (copies.size() > before || stalled == null) {
        stalled = ranks.queuePolicy().start("the ranks' executors to have a free task slot");
      } else {
        stalled.sleep(RETRY_PAUSE);
      }
    }
  }

  private void loadRound(
      RDD<T> source,
      List<RankSlot> byPartition,
      Map<Integer, Integer> failures,
      boolean paced,
      BookedRanks ranks) {
    List<Integer> missing =
        IntStream.range(0, byPartition.size()).filter(p -> !copies.has(p)).boxed().toList();
    LoadTask.Round next =
        new LoadTask.Round(
            data,
            round++,
            byPartition,
            key != null,
            new HashMap<>(failures),
            job.options(),
            job.cluster().backend().name(),
            job.cluster().settings().gpusAssigned());
    boolean adds = copies.size() > 0;
    PartitionLoader<T, S> fitting =
        byPartition.size() < slots.size() ? loader.spreadingOver(slots.size()) : loader;
    try {
      new LoadJob<>(job, source, next, fitting, failures)
          .run(missing, paced, ranks::checkCancelled, copies::add);
    } finally {
      long now = ShuffleShim.epoch(job.spark());
      if (adds && now != shuffleEpoch && ShuffleShim.isIndeterminate(source)) {
        copies.clear(); // The shuffle may have run again since the earlier copies were loaded.
      }
      shuffleEpoch = now;
      freeOthers(false);
    }
  }

  private AttemptResult<List<RankSlot>> balance(RDD<T> source, BookedRanks ranks) {
    boolean maySplit = !loader.prefersWholePartitions() || source.getNumPartitions() < slots.size();
    try {
      if (move(Balancer.plan(copies.all(), slots, maySplit), ranks)
          instanceof AttemptResult.Misplaced) {
        return new AttemptResult.Misplaced<>();
      }
    } catch (OutOfDeviceMemoryException e) {
      LOG.warn("{}: the ranks stay uneven, for lack of room: {}", job.name(), e.getMessage());
    }
    balanced = true;
    long filled =
        copies.all().stream()
            .filter(copy -> copy.bytes() > 0)
            .map(PartitionStatus::slot)
            .distinct()
            .count();
    if (filled < slots.size() && bytes > 0 && loader.prefersWholePartitions()) {
      LOG.warn(
          "{}: only {} of {} ranks have data, since a block cannot be split. Add smaller blocks, or"
              + " repartition the input.",
          job.name(),
          filled,
          slots.size());
    }
    return new AttemptResult.Done<>(slots);
  }

  private AttemptResult<List<RankSlot>> move(List<Balancer.Piece> pieces, BookedRanks ranks) {
    if (pieces.isEmpty()) {
      return new AttemptResult.Done<>(slots);
    }
    int number = round++;
    List<BlockMover.Move> moves = new ArrayList<>();
    for (Balancer.Piece piece : pieces) {
      moves.add(
          new BlockMover.Move(
              piece.copy().partition(),
              slots.indexOf(piece.copy().slot()),
              piece.copy().storeKey(data),
              piece.from(),
              piece.to(),
              piece.rank(),
              new ResidentStore.Key(data, number, --lastMove)));
    }
    try {
      return ranks
          .prepareOnSlots(
              new ShardTask<>(slots, List.of(), new MoveTask(data, moves, job.options())))
          .map(
              byRank -> {
                copies.replace(data, MoveTask.results(byRank), slots);
                return slots;
              });
    } finally {
      freeOthers(true);
    }
  }

  /** Has the executors free the copies that do not count. */
  private void freeOthers(boolean wait) {
    bytes = copies.all().stream().mapToLong(PartitionStatus::bytes).sum();
    job.services()
        .endpoint()
        .holders()
        .keepOnly(
            data, round - 1, copies.all().stream().map(PartitionStatus::attempt).toList(), wait);
  }
}
