package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.Failure;
import dev.lockstep.internal.Watch;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.spark.FutureAction;
import org.apache.spark.rdd.RDD;
import scala.runtime.AbstractFunction0;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/** One round of loading, on the driver: an ordinary job over the partitions that are missing. */
final class LoadJob<S extends Serializable> extends AbstractFunction2<Object, byte[], BoxedUnit> {
  private static final long POLL_MILLIS = 200;

  private final Queue<byte[]> results = new ConcurrentLinkedQueue<>();
  private final List<Copy<S>> copies = new ArrayList<>();

  private LoadJob() {}

  /**
   * Gives {@code accepted} the copies of the attempts that Spark accepted, also if the job fails.
   */
  static <T, S extends Serializable> void run(
      Cluster cluster,
      RDD<T> rows,
      List<Integer> partitions,
      LoadTask.Round round,
      PartitionLoader<T, S> loader,
      Consumer<Copy<S>> accepted) {
    RDD<T> pinned = new PinnedRdd<>(rows, round.byPartition());
    cluster.freeOfGpus(pinned);
    LoadJob<S> job = new LoadJob<>();
    FutureAction<?> action = job.submit(pinned, new LoadTask<>(round, loader), partitions);
    try {
      List<Seat> seats = round.byPartition().stream().distinct().toList();
      job.await(action, cluster.queueWatch().and(() -> cluster.checkStillHas(seats)));
    } finally {
      job.copies.forEach(accepted);
      if (!action.isCompleted() && !rows.context().isStopped()) {
        action.cancel();
      }
    }
  }

  /** Spark's scheduler calls this with each task's result. */
  @Override
  public BoxedUnit apply(Object index, byte[] result) {
    results.add(result);
    return BoxedUnit.UNIT;
  }

  /** Only this form of job keeps the partitions' own numbers for a part of them. */
  private FutureAction<?> submit(RDD<?> rows, LoadTask<?, S> task, List<Integer> partitions) {
    Object noResult =
        new AbstractFunction0<BoxedUnit>() {
          @Override
          public BoxedUnit apply() {
            return BoxedUnit.UNIT;
          }
        };
    return (FutureAction<?>)
        ScalaBridge.call(
            rows.context(),
            "submitJob",
            rows,
            task,
            ScalaBridge.listOf(partitions),
            this,
            noResult);
  }

  private void await(FutureAction<?> action, Watch watch) {
    for (boolean ended = false; !ended; ) {
      try {
        scala.concurrent.Await.ready(
            action, scala.concurrent.duration.Duration.create(POLL_MILLIS, TimeUnit.MILLISECONDS));
        ended = true;
      } catch (TimeoutException stillRunning) {
        watch.check().run();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new LockstepException(
            "The driver's thread was interrupted, so the job was cancelled.", e);
      }
      collect();
    }
    scala.util.Try<?> outcome = action.value().get();
    if (outcome.isFailure()) {
      watch.check().run();
      Throwable sparks = outcome.failed().get();
      throw new LockstepException(
          "Loading failed: " + sparks.getMessage(),
          Objects.requireNonNullElse(sparks.getCause(), sparks));
    }
  }

  @SuppressWarnings("unchecked") // The task wrote it with this job's loader.
  private void collect() {
    for (byte[] bytes = results.poll(); bytes != null; bytes = results.poll()) {
      if (bytes.length > 0) {
        Serializable result = Bytes.read(bytes);
        if (result instanceof String failure) {
          throw Failure.decode(failure).toException();
        }
        copies.add((Copy<S>) result);
      }
    }
  }
}
