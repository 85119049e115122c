package dev.lockstep.internal.spark.task;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.bootstrap.Bootstrap;
import dev.lockstep.internal.bootstrap.RankLifecycle;
import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.rpc.BlockingCall;
import dev.lockstep.internal.spark.serde.KryoCodec;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;
import org.jspecify.annotations.Nullable;

/**
 * The communicator of one barrier task. All code in the task shares it, and it ends when its last
 * user is done or, at the latest, with the task. Only the task's thread calls it.
 */
public final class TaskRank {
  private static final Map<TaskContext, TaskRank> RUNNING = new ConcurrentHashMap<>();

  private final BarrierTaskContext context;
  private final TaskLocations locations;
  private final SparkEnv env = SparkEnv.get();
  private final SparkSettings settings = new SparkSettings(env.conf());
  private @Nullable RankLifecycle lifecycle;

  private int users;
  private int joins;

  private TaskRank(BarrierTaskContext context) {
    this.context = context;
    this.locations = TaskLocations.of(context);
  }

  public static TaskRank current() {
    TaskContext task = TaskContext.get();
    if (!(task instanceof BarrierTaskContext barrier)) {
      throw new IllegalStateException(
          (task == null
                  ? "This thread runs no Spark task."
                  : "This task is not in a barrier stage.")
              + " Get the communicator on the task's own thread, inside Lockstep.on(...).run(...)"
              + " or rdd.barrier().mapPartitions(...).");
    }
    TaskRank rank = RUNNING.get(task);
    if (rank == null) {
      rank = new TaskRank(barrier);
      RUNNING.put(task, rank);
      task.addTaskFailureListener((TaskFailureListener) rank::onFailure);
      task.addTaskCompletionListener((TaskCompletionListener) rank::onCompletion);
    }
    return rank;
  }

  /** Returns the task's communicator, which then lasts until the task ends. */
  public Communicator forRestOfTask() {
    if (lifecycle != null) {
      users++;
      return lifecycle.communicator();
    }
    Options options = settings.options();
    Backend backend =
        Backends.select(
            options, settings.gpusAssigned() || gpuOf(context) != null, settings.isLocal());
    // Only the plugin starts the driver's endpoint for a stage that is not Lockstep's. The conf
    // decides, so that no two ranks can take different routes.
    return acquire(
        new StageSpec(
            options, backend.name(), settings.gpusAssigned(), Map.of(), Integer.MAX_VALUE, null),
        settings.hasPlugin());
  }

  /** Returns this rank's share of its executor's cores. */
  public int cores() {
    List<String> addresses = locations.addresses();
    return Math.max(
        1,
        settings.executorCores()
            / Collections.frequency(addresses, addresses.get(locations.rank())));
  }

  /** Shows a fit's progress on the driver. */
  public void progressed(FitProgress progress) {
    requireNonNull(lifecycle).metrics().progressed(progress);
  }

  TaskLocations locations() {
    return locations;
  }

  /** Returns the communicator, which the first user of the task has to join. */
  Communicator acquire(StageSpec stageSpec, boolean meetAtDriver) {
    if (lifecycle == null) {
      String stage = context.stageId() + "." + context.stageAttemptNumber() + "." + joins++;
      Backend backend = Backends.onExecutor(stageSpec.backend(), stageSpec.options());
      RankSpec spec =
          new RankSpec(
              locations.rank(),
              locations.addresses().size(),
              env.executorId(),
              stage,
              String.join(",", locations.addresses()),
              backend,
              device(stageSpec, backend),
              new KryoCodec(env.conf()),
              stageSpec.driverClient() != null
                  ? stageSpec.driverClient()
                  : new DriverClient.None(context.stageAttemptNumber()),
              observer(stageSpec),
              context::isInterrupted);
      lifecycle =
          Bootstrap.join(
              spec,
              ExecutorState.runtime().devices(),
              meetAtDriver
                  ? ExecutorState.endpoint().rendezvous(stage, spec.rank(), spec.size())
                  : this::allGather);
    }
    users++;
    return lifecycle.communicator();
  }

  void release() {
    if (--users == 0) {
      finish();
    }
  }

  /** Fails the peers now, and returns the exception for the task to throw. */
  LockstepException fail(Exception cause) {
    return requireNonNull(lifecycle).abandon(cause);
  }

  private void onFailure(TaskContext task, Throwable cause) {
    if (lifecycle != null) {
      LockstepException unused = lifecycle.abandon(cause);
    }
  }

  /** What a completion listener throws fails the task. */
  private void onCompletion(TaskContext task) {
    RUNNING.remove(context);
    finish();
  }

  private void finish() {
    RankLifecycle ending = lifecycle;
    lifecycle = null;
    if (ending != null) {
      ending.finish();
    }
  }

  private Observer observer(StageSpec stageSpec) {
    settings.checkTraceHasPlugin(stageSpec.options());
    return settings.hasPlugin() ? ExecutorState.plugin() : Observer.NONE;
  }

  /** Spark's own exchange, which takes a second. */
  private List<String> allGather(String message, Wait wait) {
    return List.of(BlockingCall.run(() -> context.allGather(message), wait));
  }

  private DeviceRequest device(StageSpec stageSpec, Backend backend) {
    String host = TaskShim.host(env);
    List<String> planned = stageSpec.gpus().getOrDefault(env.executorId(), List.of());
    String address = gpuOf(context);
    boolean assigned = address != null || stageSpec.gpusAssigned();
    if (locations.indexOnExecutor() < planned.size()) {
      address = planned.get(locations.indexOnExecutor());
    } else if (address == null && assigned && backend.usesGpus()) {
      throw noGpuForTask(env);
    } else if (address == null) {
      address = Integer.toString(locations.indexOnHost());
    }
    return new DeviceRequest(address, assigned, host, stageSpec.options(), settings::get);
  }

  /** Returns the address of the GPU that Spark assigned to a task, if it did. */
  static @Nullable String gpuOf(TaskContext task) {
    ResourceInformation gpus = task.resourcesJMap().get(SparkSettings.GPU);
    return gpus == null || gpus.addresses().length == 0 ? null : gpus.addresses()[0];
  }

  static LockstepException noGpuForTask(SparkEnv env) {
    return new LockstepException(
        "Spark assigned GPUs to executor %s, but none to this task. Set %s."
            .formatted(env.executorId(), SparkSettings.TASK_GPUS));
  }
}
