package dev.lockstep.internal.spark.task;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.BarrierTaskInfo;

/**
 * The executors on which Spark put the tasks of a barrier stage. Each task knows them without
 * asking.
 *
 * @param addresses by rank, its executor's host and port
 */
public record TaskLocations(List<String> addresses, int rank) {
  static TaskLocations of(BarrierTaskContext context) {
    return new TaskLocations(
        Arrays.stream(context.getTaskInfos()).map(BarrierTaskInfo::address).toList(),
        context.partitionId());
  }

  public int mostPerExecutor() {
    return Collections.max(
        addresses.stream()
            .collect(Collectors.toMap(address -> address, address -> 1, Integer::sum))
            .values());
  }

  /** Returns how many lower ranks are on this executor. */
  public int indexOnExecutor() {
    return Collections.frequency(addresses.subList(0, rank), addresses.get(rank));
  }

  /** Returns how many lower ranks are on this host. */
  public int indexOnHost() {
    List<String> hosts =
        addresses.stream().map(address -> address.replaceFirst(":\\d+$", "")).toList();
    return Collections.frequency(hosts.subList(0, rank), hosts.get(rank));
  }
}
