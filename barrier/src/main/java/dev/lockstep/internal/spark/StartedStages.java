package dev.lockstep.internal.spark;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerTaskStart;

/**
 * Knows which running stages have started a task. Spark's status tracker can learn that as late as
 * the next heartbeat. Thread safe.
 */
final class StartedStages extends SparkListener {
  private final Set<Integer> started = ConcurrentHashMap.newKeySet();

  boolean contains(int stage) {
    return started.contains(stage);
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart event) {
    started.add(event.stageId());
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    started.remove(event.stageInfo().stageId());
  }
}
