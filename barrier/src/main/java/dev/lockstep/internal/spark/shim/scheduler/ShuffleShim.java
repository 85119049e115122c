package dev.lockstep.internal.spark.shim.scheduler;

import org.apache.spark.FetchFailed;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.FetchFailedException;
import org.jspecify.annotations.Nullable;

/** What the driver privately knows of shuffle output. */
public final class ShuffleShim {
  private ShuffleShim() {}

  /** Returns whether the partitions, when computed again, may trade rows with each other. */
  public static boolean isIndeterminate(RDD<?> rows) {
    return rows.outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE());
  }

  /** Returns a number that moves when any shuffle output is lost, and when any shuffle ends. */
  public static long epoch(SparkContext context) {
    return tracker(context).getEpoch();
  }

  /**
   * If a fetch failed, has Spark forget that executor's shuffle output, so that the next attempt
   * computes it again. The scheduler does just this when it hears of the failed fetch. But another
   * rank can fail first, and the scheduler ignores the later failures of a stage that has ended.
   * The tracker is thread safe.
   */
  public static void forgetLostOutput(SparkContext context, @Nullable Throwable cause) {
    if (cause instanceof FetchFailedException failure
        && failure.toTaskFailedReason() instanceof FetchFailed fetch
        && fetch.bmAddress() != null) {
      tracker(context).removeOutputsOnExecutor(fetch.bmAddress().executorId());
    }
  }

  public static boolean isFetchFailure(@Nullable Throwable cause) {
    return cause instanceof FetchFailedException;
  }

  private static MapOutputTrackerMaster tracker(SparkContext context) {
    return (MapOutputTrackerMaster) context.env().mapOutputTracker();
  }
}
