package dev.lockstep.internal.spark.job;

import dev.lockstep.internal.spark.rpc.Message;
import dev.lockstep.internal.spark.shim.Interrupts;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.FetchFailed;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.TaskInfo;

/**
 * A listener that knows where the tasks of running stages are, and which tasks were lost. Spark's
 * status tracker can learn that as late as the next heartbeat. Thread safe.
 */
public final class TaskListener extends SparkListener {
  /** A job is explained right after it ends, so only the latest events are asked for. */
  private static final int REMEMBERED = 256;

  /** The events of a job that has ended are already on their way. */
  private static final Duration EVENT_LIMIT = Duration.ofSeconds(2);

  private final Map<Integer, Stage> stages = new ConcurrentHashMap<>();
  private final Deque<String> losses = new ArrayDeque<>();
  private final Deque<Integer> endedJobs = new ArrayDeque<>();

  /** A running task. In a barrier stage, the partition is the rank. */
  public record Task(long id, int partition, String executor, String host) {
    static Task of(TaskInfo info) {
      return new Task(info.taskId(), info.partitionId(), info.executorId(), info.host());
    }
  }

  private record Stage(Set<Task> running, Set<Integer> succeeded) {
    Stage() {
      this(ConcurrentHashMap.newKeySet(), ConcurrentHashMap.newKeySet());
    }
  }

  TaskListener() {}

  /** Returns whether a task of the stage has started, and the stage has not ended. */
  public boolean hasStarted(int stage) {
    return stages.containsKey(stage);
  }

  public Set<Task> running(int stage) {
    return Set.copyOf(stages.getOrDefault(stage, new Stage()).running);
  }

  /** Returns the partitions of a running stage whose tasks have succeeded. */
  public Set<Integer> succeeded(int stage) {
    return Set.copyOf(stages.getOrDefault(stage, new Stage()).succeeded);
  }

  boolean hasOtherAttempt(Message.HasOtherAttempt asker) {
    return running(asker.stage()).stream()
        .anyMatch(task -> task.partition == asker.partition() && task.id != asker.task());
  }

  /**
   * Returns Spark's words for the latest losses of executors and of shuffle output, up to the end
   * of a job.
   */
  public synchronized List<String> lossesUntil(int job) {
    long deadline = System.nanoTime() + EVENT_LIMIT.toNanos();
    try {
      while (!endedJobs.contains(job) && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      throw Interrupts.cancelled(e);
    }
    return List.copyOf(losses);
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart event) {
    stages
        .computeIfAbsent(event.stageId(), id -> new Stage())
        .running
        .add(Task.of(event.taskInfo()));
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd event) {
    Stage stage = stages.getOrDefault(event.stageId(), new Stage());
    stage.running.remove(Task.of(event.taskInfo()));
    if (event.taskInfo().successful()) {
      stage.succeeded.add(event.taskInfo().partitionId());
    } else if (event.reason() instanceof ExecutorLostFailure
        || event.reason() instanceof FetchFailed) {
      String text = ((TaskFailedReason) event.reason()).toErrorString();
      remember(losses, text.lines().findFirst().orElseThrow());
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    stages.remove(event.stageInfo().stageId());
  }

  @Override
  public synchronized void onJobEnd(SparkListenerJobEnd event) {
    remember(endedJobs, event.jobId());
    notifyAll();
  }

  private static <T> void remember(Deque<T> latest, T event) {
    latest.add(event);
    if (latest.size() > REMEMBERED) {
      latest.remove();
    }
  }
}
