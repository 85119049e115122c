package dev.lockstep.internal.spark;

import java.util.concurrent.TimeUnit;
import org.apache.spark.ExecutorAllocationManager;
import org.apache.spark.SparkContext;

/**
 * Asks for a job's executors under dynamic allocation. Spark's own manager counts task slots, and
 * starts nothing before a stage is waiting. It takes the total back when it next changes its mind.
 */
final class ExecutorDemand {
  private static final long REPEAT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final SparkContext context;
  private final int most;
  private int wanted;
  private long lastAsked = System.nanoTime() - REPEAT_NANOS;

  ExecutorDemand(SparkContext context, int first, int most) {
    this.context = context;
    this.wanted = first;
    this.most = most;
  }

  /**
   * Asks again now and then, as the manager may have lowered the total or removed an idle executor.
   * Returns how many are wanted, which grows if they turn out to have fewer seats than GPUs.
   */
  int press(int running, int seats, int ranks) {
    if (running >= wanted && seats > 0 && seats < ranks) {
      wanted = (int) Math.min(most, ((long) ranks * running + seats - 1) / seats);
    }
    if (running < wanted && System.nanoTime() - lastAsked >= REPEAT_NANOS) {
      lastAsked = System.nanoTime();
      context.requestTotalExecutors(
          Math.max(wanted, managersTarget()), 0, scala.collection.immutable.Map$.MODULE$.empty());
    }
    return wanted;
  }

  /** Other jobs may need more than ours, and must not get fewer. */
  private int managersTarget() {
    scala.Option<ExecutorAllocationManager> manager = context.executorAllocationManager();
    if (manager.isEmpty()) {
      return 0;
    }
    synchronized (manager.get()) {
      scala.Option<Object> target = manager.get().numExecutorsTargetPerResourceProfileId().get(0);
      return target.isDefined() ? (Integer) target.get() : 0;
    }
  }
}
