package dev.lockstep.barrier;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Experimental;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.spark.task.TaskRank;
import dev.lockstep.internal.util.HostMemory;

/**
 * What a rank's code can learn of its executor, and tell the driver. Call it in the rank's task.
 */
@Experimental
public final class CurrentRank {
  private CurrentRank() {}

  /** Returns this rank's share of its executor's cores, for work on threads of its own. */
  public static int cores() {
    return TaskRank.current().cores();
  }

  /**
   * Returns how much memory the rank can take off the heap, while it leaves a twentieth of its
   * host's and of its container's free. It is {@link Long#MAX_VALUE} except on Linux.
   */
  public static long freeHostBytes() {
    return HostMemory.limits().stream().mapToLong(HostMemory::room).min().orElse(Long.MAX_VALUE);
  }

  /**
   * Shows how far an algorithm is in the plugin's tab and metrics. It does not wait for the driver,
   * and one rank's reports are enough. An algorithm that has no loss gives NaN.
   */
  public static void reportProgress(String name, int iteration, int maxIterations, double loss) {
    requireNonNull(name, "The name is null.");
    TaskRank.current().progressed(new FitProgress(name, iteration, maxIterations, loss));
  }
}
