package dev.lockstep.internal.spark.resident;

import dev.lockstep.Shard;
import dev.lockstep.barrier.RowKey;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.attempt.AttemptResult;
import dev.lockstep.internal.spark.attempt.BookedRanks;
import dev.lockstep.internal.spark.attempt.JobBody;
import dev.lockstep.internal.spark.attempt.JobRunner;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.Input;
import dev.lockstep.internal.spark.job.DriverCleaner;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.rpc.DataHolders;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorKeepAlive;
import dev.lockstep.internal.spark.shim.scheduler.JobLabel;
import dev.lockstep.internal.util.Cleanup;
import java.io.Serializable;
import java.lang.ref.Cleaner;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A resident data set on the driver: it loads it, runs jobs over it, and frees it. Thread safe. */
public final class ResidentDataTracker<T, S extends Serializable> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ResidentDataTracker.class);

  private final JobContext job;
  private final Input<T> input;
  private final Release release;
  private final Cleaner.Cleanable cleanable;
  private final DataLayout<T, S> layout;

  /** The number of ranks that it was loaded on. A loss may since have left it with fewer. */
  private volatile int firstRanks;

  /**
   * Frees the data. It must not refer to the tracker, or a forgotten one would never be collected.
   */
  private record Release(
      SparkContext context,
      DataHolders holders,
      long data,
      ExecutorKeepAlive keepAlive,
      AtomicBoolean closed)
      implements Runnable {
    @Override
    public void run() {
      if (context.isStopped()) {
        return;
      }
      if (!closed.get()) {
        LOG.warn("Resident data was never closed, and is now freed. Use try-with-resources.");
      }
      holders.keepOnly(data, ResidentStore.LAST_ROUND, List.of(), true);
      keepAlive.close();
    }
  }

  private ResidentDataTracker(
      JobSpec<T> spec, @Nullable RowKey<T> key, PartitionLoader<T, S> loader) {
    this.job = spec.context();
    this.input = spec.input();
    DataHolders holders = job.services().endpoint().holders();
    this.release =
        new Release(
            job.spark(), holders, holders.open(), job.cluster().keepAlive(), new AtomicBoolean());
    this.cleanable = DriverCleaner.register(this, release);
    this.layout = new DataLayout<>(job, release.data, spec.input(), key, loader);
  }

  /** Loads a job's input now. With a key, rows that have equal keys reach one rank. */
  public static <T, S extends Serializable> ResidentDataTracker<T, S> load(
      JobSpec<T> spec, @Nullable RowKey<T> key, PartitionLoader<T, S> loader) {
    return JobLabel.during(
        spec.input().context(),
        spec.name() + ": load",
        () -> {
          ResidentDataTracker<T, S> data = new ResidentDataTracker<>(spec, key, loader);
          try {
            data.firstRanks = JobRunner.run(data.job, spec.ranks(), data::placeOn).size();
            return data;
          } catch (RuntimeException | Error e) {
            Cleanup.after(e, data::close);
            throw e;
          }
        });
  }

  /** Counts the data sets of this process. */
  public static long loadsStarted() {
    return DataHolders.opened();
  }

  public JobContext job() {
    return job;
  }

  public SparkSession session() {
    return input.session();
  }

  public int ranks() {
    return layout.slots().size();
  }

  public long bytes() {
    return layout.bytes();
  }

  /** Returns whether some of it did not fit on its device. */
  public boolean hasSpilled() {
    return layout.spilledBytes() > 0;
  }

  /** Returns whether it is on the CPU backend though no option asked for that. */
  public boolean lacksGpus() {
    return !job.cluster().backend().usesGpus()
        && job.options().get(Setting.BACKEND).equals(Setting.AUTO);
  }

  /** Returns what the loader said of each partition. */
  public List<S> summaries() {
    return layout.summaries();
  }

  /**
   * Runs a function over this data and the others, and returns its results by rank.
   *
   * @param description for Spark's list of jobs
   * @param function made from the summaries for each attempt, since a partition that is loaded
   *     again may differ
   */
  public <R> List<R> run(
      String description,
      List<ResidentDataTracker<?, ?>> others,
      Function<List<S>, ShardFunction<List<Shard>, R>> function) {
    List<ResidentDataTracker<?, ?>> all = Stream.concat(Stream.of(this), others.stream()).toList();
    all.forEach(this::checkRunsWith);
    JobBody<List<R>> body =
        new JobBody<>() {
          @Override
          public List<RankSlot> near(SlotOffers offered, int ranks) {
            return offered.keeping(layout.slots(), ranks);
          }

          @Override
          public Set<Long> data() {
            return all.stream().map(data -> data.release.data).collect(Collectors.toSet());
          }

          @Override
          public AttemptResult<List<R>> run(BookedRanks ranks) {
            return placeTogether(all, ranks)
                .then(
                    slots ->
                        ranks.runOnSlots(
                            new ShardTask<>(
                                slots,
                                all.stream().map(data -> data.layout.assignment()).toList(),
                                function.apply(summaries()))));
          }
        };
    return JobLabel.during(
        job.spark(),
        description,
        () -> JobRunner.run(job, OptionalInt.of(job.cluster().ranksFor(layout.slots())), body));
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

  private AttemptResult<List<RankSlot>> placeOn(BookedRanks ranks) {
    ranks.slots().forEach(slot -> release.keepAlive.add(slot.executor()));
    return layout.placeOn(ranks);
  }

  /** Data sets from one input may be used in pairs, so partitions of one number get one rank. */
  private AttemptResult<List<RankSlot>> placeTogether(
      List<ResidentDataTracker<?, ?>> all, BookedRanks ranks) {
    AttemptResult<List<RankSlot>> placed = new AttemptResult.Done<>(ranks.slots());
    for (ResidentDataTracker<?, ?> data : all) {
      placed = placed.then(slots -> data.placeOn(ranks));
    }
    List<RankSlot> byPartition = layout.byPartition();
    if (all.stream()
        .skip(1)
        .anyMatch(other -> other.layout.byPartition().size() == byPartition.size())) {
      for (ResidentDataTracker<?, ?> data : all) {
        placed = placed.then(slots -> data.layout.align(byPartition, ranks));
      }
    }
    return placed;
  }
}
