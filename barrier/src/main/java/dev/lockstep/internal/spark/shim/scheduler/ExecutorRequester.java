package dev.lockstep.internal.spark.shim.scheduler;

import dev.lockstep.internal.spark.shim.SparkMethod;
import java.util.concurrent.TimeUnit;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.ExecutorAllocationManager;
import org.apache.spark.SparkContext;
import scala.collection.immutable.Map;
import scala.collection.immutable.Map$;

/**
 * A request for a job's executors under dynamic allocation. Spark's own manager counts task slots
 * and starts nothing before a stage is waiting, and no public call adds to its total. So this sends
 * the manager's own totals, with one of them raised. The manager takes the total back when it next
 * changes its mind.
 */
public final class ExecutorRequester {
  private static final long REPEAT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final SparkMethod UPDATED =
      new SparkMethod(Map.class, "updated", Object.class, Object.class);

  private final SparkContext context;
  private final int profile;
  private final int most;
  private int wanted;
  private long lastAsked = System.nanoTime() - REPEAT_NANOS;

  public ExecutorRequester(SparkContext context, int profile, int first, int most) {
    this.profile = profile;
    this.context = context;
    this.wanted = first;
    this.most = most;
  }

  /**
   * Asks again now and then, as the manager may have lowered the total or removed an idle executor.
   * Returns how many are wanted, which grows if they turn out to have fewer slots than GPUs.
   */
  public int request(int running, int slots, int ranks) {
    if (running >= wanted && slots > 0 && slots < ranks) {
      wanted = (int) Math.min(most, ((long) ranks * running + slots - 1) / slots);
    }
    if (running < wanted && System.nanoTime() - lastAsked >= REPEAT_NANOS) {
      lastAsked = System.nanoTime();
      if (context.executorAllocationManager().isDefined()) {
        boolean unused = ask(context.executorAllocationManager().get());
      }
    }
    return wanted;
  }

  /** One request sets the totals of all profiles, and other jobs must not get fewer executors. */
  private boolean ask(ExecutorAllocationManager manager) {
    synchronized (manager) {
      Map<Object, Object> totals = Map$.MODULE$.empty();
      for (var targets = manager.numExecutorsTargetPerResourceProfileId().iterator();
          targets.hasNext(); ) {
        var target = targets.next();
        totals = with(totals, target._1(), target._2());
      }
      int own = totals.contains(profile) ? (Integer) totals.apply(profile) : 0;
      return ((ExecutorAllocationClient) context.schedulerBackend())
          .requestTotalExecutors(
              with(totals, profile, Math.max(wanted, own)),
              Map$.MODULE$.empty(),
              Map$.MODULE$.empty());
    }
  }

  @SuppressWarnings("unchecked") // The method's result differs between Scala 2.12 and 2.13.
  private static Map<Object, Object> with(Map<Object, Object> map, Object key, Object value) {
    return (Map<Object, Object>) UPDATED.call(map, key, value);
  }
}
