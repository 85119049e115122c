package dev.lockstep.internal.spark.task;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import scala.runtime.AbstractFunction1;

/**
 * The body of a barrier task: it checks where the tasks are, joins its peers and calls the user's
 * code.
 */
public final class BarrierTaskBody<T, R>
    extends AbstractFunction1<scala.collection.Iterator<T>, scala.collection.Iterator<R>>
    implements Serializable {
  private static final long serialVersionUID = 1;

  private final StageSpec stageSpec;
  private final RankFunction<T, Iterator<R>> function;

  public BarrierTaskBody(StageSpec stageSpec, RankFunction<T, Iterator<R>> function) {
    this.stageSpec = stageSpec;
    this.function = function;
  }

  @Override
  public scala.collection.Iterator<R> apply(scala.collection.Iterator<T> rows) {
    TaskRank rank = TaskRank.current();
    if (rank.locations().mostPerExecutor() > stageSpec.maxPerExecutor()) {
      // Every rank sees the same locations, so all leave, and the driver gets no results.
      return ScalaBridge.toScala(Collections.emptyIterator());
    }
    Communicator comm = rank.acquire(stageSpec, true);
    try {
      Iterator<R> results = function.call(comm, ScalaBridge.toJava(rows));
      return ScalaBridge.toScala(
          new Results<>(
              requireNonNull(results, "The function returned null, not an iterator."), rank));
    } catch (Exception e) {
      throw rank.fail(e);
    }
  }

  /** Ends the rank with its last result, so that Spark caches no partition of a failed one. */
  private static final class Results<R> implements Iterator<R> {
    private final Iterator<R> results;
    private final TaskRank rank;
    private boolean ended;

    Results(Iterator<R> results, TaskRank rank) {
      this.results = results;
      this.rank = rank;
    }

    @Override
    public boolean hasNext() {
      if (!ended && !results.hasNext()) {
        ended = true;
        rank.release();
      }
      return !ended;
    }

    @Override
    public R next() {
      return results.next();
    }
  }
}
