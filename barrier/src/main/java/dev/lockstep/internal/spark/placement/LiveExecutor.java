package dev.lockstep.internal.spark.placement;

import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorShim;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.status.api.v1.ExecutorSummary;

/**
 * An executor that can take tasks.
 *
 * @param slots how many it runs at once
 * @param cpuSlots how many it runs at once if they need no GPU
 * @param gpus the addresses that Spark assigned to it
 */
public record LiveExecutor(
    String id, String host, int slots, int cpuSlots, List<String> gpus, long addedMillis) {

  /**
   * Lists those of one resource profile, in an order that does not change, so that ranks keep their
   * executors.
   */
  static List<LiveExecutor> list(SparkContext context, SparkSettings settings, int profile) {
    return registered(context, settings, profile)
        // The port comes with the block manager, which is the last part to start.
        .filter(summary -> summary.hostPort().matches(".*:\\d+") && summary.totalCores() > 0)
        .map(summary -> of(summary, settings.taskGpus()))
        .sorted(
            Comparator.comparing(LiveExecutor::host)
                .thenComparingInt(executor -> executor.id.length())
                .thenComparing(LiveExecutor::id))
        .toList();
  }

  /** Also gives those that are still starting. */
  static Stream<ExecutorSummary> registered(
      SparkContext context, SparkSettings settings, int profile) {
    return ExecutorShim.list(context)
        .filter(summary -> summary.id().equals("driver") == settings.isOneProcess())
        .filter(summary -> !summary.isExcluded() && summary.resourceProfileId() == profile)
        .filter(summary -> ExecutorShim.isActive(context, summary.id()));
  }

  private static LiveExecutor of(ExecutorSummary summary, double taskGpus) {
    scala.Option<ResourceInformation> assigned = summary.resources().get(SparkSettings.GPU);
    List<String> gpus =
        assigned.isDefined()
            ? Arrays.stream(assigned.get().addresses()).sorted().toList()
            : List.of();
    int slots = summary.maxTasks();
    if (taskGpus > 0) {
      slots =
          Math.min(
              slots,
              taskGpus < 1 ? gpus.size() * (int) (1 / taskGpus) : (int) (gpus.size() / taskGpus));
    }
    String host = summary.hostPort().substring(0, summary.hostPort().lastIndexOf(':'));
    return new LiveExecutor(
        summary.id(),
        host,
        slots,
        summary.maxTasks(),
        gpus,
        summary.addTime().toInstant().toEpochMilli());
  }
}
