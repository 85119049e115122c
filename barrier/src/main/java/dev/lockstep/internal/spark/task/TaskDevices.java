package dev.lockstep.internal.spark.task;

import dev.lockstep.Device;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.bootstrap.Bootstrap;
import dev.lockstep.internal.bootstrap.RankLifecycle;
import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.serde.KryoCodec;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;

/**
 * The devices that tasks use with no communicator. Each lasts from its first use to its task's end.
 */
public final class TaskDevices {
  private static final Map<TaskContext, RankLifecycle> RUNNING = new ConcurrentHashMap<>();

  private TaskDevices() {}

  /** Returns the calling task's device. */
  public static Device current() {
    TaskContext task = TaskContext.get();
    if (task == null) {
      throw new IllegalStateException(
          "This thread runs no Spark task. Get the device on a task's own thread, such as inside"
              + " mapPartitions(...).");
    }
    return lifecycleOf(task).device();
  }

  private static RankLifecycle lifecycleOf(TaskContext task) {
    RankLifecycle running = RUNNING.get(task);
    if (running != null) {
      return running;
    }
    RankLifecycle opened =
        Bootstrap.withoutCommunicator(specOf(task), ExecutorState.runtime().devices());
    RUNNING.put(task, opened);
    task.addTaskFailureListener(
        (TaskFailureListener)
            (failed, cause) -> {
              LockstepException unused = opened.abandon(cause);
            });
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            completed -> {
              RUNNING.remove(task);
              opened.finish();
            });
    return opened;
  }

  private static RankSpec specOf(TaskContext task) {
    SparkEnv env = SparkEnv.get();
    SparkSettings settings = new SparkSettings(env.conf());
    // A trace shows ranks, so nothing would collect this task's part.
    Options options = settings.options().with(Setting.TRACE.key(), "");
    String gpu = TaskRank.gpuOf(task);
    boolean assigned = gpu != null || settings.gpusAssigned();
    Backend backend = Backends.select(options, assigned, settings.isLocal());
    if (gpu == null && assigned && backend.usesGpus()) {
      throw TaskRank.noGpuForTask(env);
    }
    String address = gpu != null ? gpu : Integer.toString(task.partitionId());
    return new RankSpec(
        /* rank= */ 0,
        /* size= */ 1,
        env.executorId(),
        Long.toString(task.taskAttemptId()),
        /* placement= */ "",
        backend,
        new DeviceRequest(address, assigned, TaskShim.host(env), options, settings::get),
        new KryoCodec(env.conf()),
        new DriverClient.None(task.attemptNumber()),
        Observer.NONE,
        task::isInterrupted);
  }
}
