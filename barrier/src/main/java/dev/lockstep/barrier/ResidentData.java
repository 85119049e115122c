package dev.lockstep.barrier;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Experimental;
import dev.lockstep.Shard;
import dev.lockstep.internal.spark.output.StoredOutput;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Rows that were loaded into the ranks' devices, for any number of runs. What a lost executor held
 * is loaded again before the next run. Any thread of the driver may call it.
 *
 * <pre>{@code
 * try (ResidentData data = Lockstep.on(rdd).load((rows, sink) -> sink.add(toBuffer(rows)))) {
 *   List<Long> sizes = data.run((comm, shard) -> shard.bytes());
 * }
 * }</pre>
 */
public final class ResidentData implements AutoCloseable {
  private final ResidentDataTracker<?, ?> tracker;

  ResidentData(ResidentDataTracker<?, ?> tracker) {
    this.tracker = tracker;
  }

  /** Returns the number of ranks of its runs. */
  public int ranks() {
    return tracker.ranks();
  }

  /** Returns the size of all its blocks. */
  public long bytes() {
    return tracker.bytes();
  }

  /**
   * Runs the function on every rank now, with the options of the job that loaded the data, and
   * returns the results by rank.
   *
   * @throws dev.lockstep.LockstepException if any rank fails
   */
  public <R> List<R> run(ShardFunction<Shard, R> function) {
    requireNonNull(function, "The function is null.");
    return runWith(List.of(), (comm, shards) -> function.call(comm, shards.get(0)));
  }

  /**
   * The same, over this data and then the others, which must have as many ranks. Data that was
   * loaded by key has equal keys on the same rank, and other data that has as many partitions as
   * this has partitions of one number there.
   */
  public <R> List<R> runWith(List<ResidentData> others, ShardFunction<List<Shard>, R> function) {
    requireNonNull(function, "The function is null.");
    return tracker.run(
        tracker.job().name() + ": run",
        others.stream().<ResidentDataTracker<?, ?>>map(other -> other.tracker).toList(),
        summaries -> function);
  }

  /**
   * Runs the function on every rank now, and returns the ranks' rows as {@link
   * LockstepJob#toDataset} does. The DataFrame stays valid when this data is closed.
   *
   * @throws dev.lockstep.LockstepException if any rank fails, or a row does not fit the schema
   */
  @Experimental
  public Dataset<Row> toDataset(StructType schema, ShardFunction<Shard, Iterator<Row>> function) {
    return StoredOutput.of(tracker, schema, function);
  }

  /** Frees the data on the executors. Closing twice is harmless. */
  @Override
  public void close() {
    tracker.close();
  }
}
