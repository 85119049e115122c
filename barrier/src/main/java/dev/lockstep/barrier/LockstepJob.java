package dev.lockstep.barrier;

import static java.util.Objects.requireNonNull;

import dev.lockstep.CtaPolicy;
import dev.lockstep.Experimental;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.attempt.ScalaJob;
import dev.lockstep.internal.spark.columns.ColumnLoad;
import dev.lockstep.internal.spark.output.StoredOutput;
import dev.lockstep.internal.spark.resident.PartitionLoader;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * An input, a number of ranks and options. It is immutable, so it can be kept and run many times,
 * from any thread of the driver.
 *
 * <p>Where the input has as many partitions as there are ranks, rank i gets partition i. Any other
 * input is shuffled, and each row reaches exactly one rank.
 */
public final class LockstepJob<T> {
  private final JobSpec<T> job;

  LockstepJob(JobSpec<T> job) {
    this.job = job;
  }

  /**
   * Returns a job with this many ranks. The default is one for each executor GPU, or on the CPU
   * backend one for each executor.
   */
  public LockstepJob<T> ranks(int count) {
    return new LockstepJob<>(job.withRanks(count));
  }

  /**
   * Returns a job with one option set. Its default is the Spark setting {@code
   * spark.lockstep.<key>}.
   *
   * @throws IllegalArgumentException if the key or the value is not valid
   */
  public LockstepJob<T> option(String key, String value) {
    return new LockstepJob<>(job.withOption(key, value));
  }

  /** Returns a job with the option {@code ctaPolicy} set. */
  public LockstepJob<T> ctaPolicy(CtaPolicy policy) {
    return new LockstepJob<>(job.withCtaPolicy(policy));
  }

  /** Returns a job whose Spark jobs and log lines start with this name in place of "Lockstep". */
  @Experimental
  public LockstepJob<T> named(String name) {
    return new LockstepJob<>(job.withName(name));
  }

  /**
   * Returns the options that are set, in the Spark conf or on this job, by their documented keys.
   */
  @Experimental
  public Map<String, String> options() {
    Options options = job.options();
    Map<String, String> byKey = new TreeMap<>();
    options.given().forEach(setting -> byKey.put(setting.key(), options.text(setting)));
    return Collections.unmodifiableMap(byKey);
  }

  /**
   * Runs the function on every rank now, and returns the results by rank.
   *
   * @throws dev.lockstep.LockstepException if any rank fails
   */
  public <R> List<R> run(RankFunction<T, R> function) {
    return job.run(function);
  }

  /**
   * Runs the action on every rank now.
   *
   * @throws dev.lockstep.LockstepException if any rank fails
   */
  public void foreach(RankAction<T> action) {
    requireNonNull(action, "The action is null.");
    job.run(
        (comm, rows) -> {
          action.call(comm, rows);
          return true;
        });
  }

  /**
   * Returns a barrier RDD with one partition for each rank. The function runs when Spark computes
   * it, and the iterator that it returns may go on using the communicator. Spark refuses actions
   * that compute only some partitions of such an RDD, like {@code first()} and {@code take()}.
   */
  public <R> JavaRDD<R> mapPartitions(RankFunction<T, Iterator<R>> function) {
    return job.mapPartitions(function, ScalaBridge.anyTag()).toJavaRDD();
  }

  /**
   * Loads the rows into the ranks' devices now, with ordinary tasks on all cores and no shuffle.
   * Each partition goes whole to one rank, unless there are fewer partitions than ranks: their
   * blocks are then spread. What a device cannot hold stays in its host's memory.
   *
   * @throws dev.lockstep.LockstepException if a loader fails, or the data fits nowhere
   */
  public ResidentData load(BlockLoader<T> loader) {
    return resident(null, loader);
  }

  /**
   * Like {@link #load}, and keeps what the loader returns. A partition's blocks may be spread over
   * ranks to even them.
   */
  @Experimental
  public <S extends Serializable> SummarizedData<S> loadAndSummarize(
      SummarizingLoader<T, S> loader) {
    requireNonNull(loader, "The loader is null.");
    return new SummarizedData<>(
        ResidentDataTracker.<T, S>load(job, null, loader::load), job.name());
  }

  /** The same as {@code loadColumns(Columns.of(names))}. */
  @Experimental
  public ResidentData loadColumns(String... names) {
    return loadColumns(Columns.of(names));
  }

  /**
   * Like {@link #load}, but needs no loader: each block has a range of a Dataset's rows, with a
   * matrix for each column. A partition's blocks may be spread over ranks to even them.
   *
   * @throws IllegalArgumentException if a column is missing, or has a type that cannot be loaded
   * @throws IllegalStateException if the input is an RDD
   * @throws dev.lockstep.LockstepException if a value is null, or a column's rows differ in length
   */
  @Experimental
  public ResidentData loadColumns(Columns columns) {
    return new ResidentData(
        ColumnLoad.load(job, requireNonNull(columns, "The columns are null.").requests()));
  }

  /** Shuffles and then loads, so that rows with equal keys reach the same loader and rank. */
  public ResidentData loadByKey(RowKey<T> key, BlockLoader<T> loader) {
    return resident(requireNonNull(key, "The key function is null."), loader);
  }

  /**
   * Runs the function on every rank now, and returns the ranks' rows as a DataFrame, in rank order.
   * They are stored in Spark's checkpoint directory if one is set, and otherwise on the disks of
   * two executors. They never pass through the driver, and are freed when the DataFrame and all
   * that was made from it have been garbage-collected. The iterator may go on using the
   * communicator.
   *
   * @throws dev.lockstep.LockstepException if any rank fails, or a row does not fit the schema
   */
  @Experimental
  public Dataset<Row> toDataset(StructType schema, RankFunction<T, Iterator<Row>> function) {
    return StoredOutput.of(job, schema, function);
  }

  /** Returns this job with Scala's functions and iterators, and results of a real class. */
  public ScalaLockstepJob<T> asScala() {
    return new ScalaJob<>(job);
  }

  private ResidentData resident(@Nullable RowKey<T> key, BlockLoader<T> loader) {
    requireNonNull(loader, "The loader is null.");
    return new ResidentData(
        ResidentDataTracker.load(job, key, new PartitionLoader.OfUser<>(loader)));
  }
}
