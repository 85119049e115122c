package dev.lockstep.internal.spark.placement;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.TaskInfo;

/**
 * Knows where the tasks of running stages are. Spark's status tracker can learn that as late as the
 * next heartbeat. Thread safe.
 */
public final class RunningTasks extends SparkListener {
  private final Map<Integer, Set<Task>> running = new ConcurrentHashMap<>();

  private final Map<Integer, Set<Integer>> succeeded = new ConcurrentHashMap<>();

  /** In a barrier stage, the partition is the rank. */
  public record Task(long id, int partition, String executor, String host) {
    static Task of(TaskInfo info) {
      return new Task(info.taskId(), info.partitionId(), info.executorId(), info.host());
    }
  }

  public boolean contains(int stage) {
    return running.containsKey(stage);
  }

  public Set<Task> tasksOf(int stage) {
    return Set.copyOf(running.getOrDefault(stage, Set.of()));
  }

  /** Returns the partitions of a running stage whose tasks have succeeded. */
  public Set<Integer> succeededIn(int stage) {
    return Set.copyOf(succeeded.getOrDefault(stage, Set.of()));
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart event) {
    running
        .computeIfAbsent(event.stageId(), stage -> ConcurrentHashMap.newKeySet())
        .add(Task.of(event.taskInfo()));
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd event) {
    Set<Task> tasks = running.get(event.stageId());
    if (tasks != null) {
      tasks.remove(Task.of(event.taskInfo()));
      if (event.taskInfo().successful()) {
        succeeded
            .computeIfAbsent(event.stageId(), stage -> ConcurrentHashMap.newKeySet())
            .add(event.taskInfo().partitionId());
      }
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    running.remove(event.stageInfo().stageId());
    succeeded.remove(event.stageInfo().stageId());
  }
}
