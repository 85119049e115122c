package dev.lockstep.barrier;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Experimental;
import dev.lockstep.Shard;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import java.io.Serializable;
import java.util.List;
import java.util.function.Function;

/**
 * {@link ResidentData} with a summary of each partition, from which the driver can plan a run
 * without a pass over the rows. Any thread of the driver may call it.
 */
@Experimental
public final class SummarizedData<S extends Serializable> implements AutoCloseable {
  private final ResidentDataTracker<?, S> tracker;
  private final String name;

  SummarizedData(ResidentDataTracker<?, S> tracker, String name) {
    this.tracker = tracker;
    this.name = name;
  }

  /** Returns what the loader returned, by partition. */
  public List<S> summaries() {
    return tracker.summaries();
  }

  /** Returns whether some of it did not fit on its device, and lies in host memory. */
  public boolean hasSpilled() {
    return tracker.hasSpilled();
  }

  /** Returns whether it is on the CPU backend for lack of GPUs, and not because of an option. */
  public boolean lacksGpus() {
    return tracker.lacksGpus();
  }

  /**
   * Runs a function on every rank now, and returns the results by rank.
   *
   * @param plan makes that function from the summaries. It is called on the driver for each
   *     attempt, since a partition that is loaded again may differ.
   * @throws dev.lockstep.LockstepException if any rank fails
   */
  public <R> List<R> run(Function<List<S>, ShardFunction<Shard, R>> plan) {
    requireNonNull(plan, "The plan is null.");
    return tracker.run(
        name + ": run",
        List.of(),
        summaries -> {
          ShardFunction<Shard, R> function = plan.apply(summaries);
          return (comm, shards) -> function.call(comm, shards.get(0));
        });
  }

  /** Frees the data on the executors. Closing twice is harmless. */
  @Override
  public void close() {
    tracker.close();
  }
}
