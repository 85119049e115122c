package dev.lockstep.internal.spark.task;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.bootstrap.ExecutorRuntime;
import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.rpc.ExecutorEndpoint;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.util.HostMemory;
import dev.lockstep.internal.util.Threads;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one instance of Lockstep in an executor's JVM: its runtime, its endpoint, and the thread that
 * gives idle memory back and releases all at the end.
 */
public final class ExecutorState {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorState.class);
  private static final long TIDY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private static volatile @Nullable ExecutorState current;
  private static volatile @Nullable Observer observer;

  /** In local mode one JVM may see several applications, each with an environment of its own. */
  private final SparkEnv env = SparkEnv.get();

  private final ExecutorRuntime runtime = new ExecutorRuntime(System::nanoTime);
  private final ExecutorEndpoint endpoint = new ExecutorEndpoint(env, runtime.store());
  private final Thread exitHook = new Thread(this::close, "lockstep-exit");
  private final AtomicBoolean closed = new AtomicBoolean();

  private ExecutorState() {
    new SparkSettings(env.conf()).yarnContainerBytes().ifPresent(HostMemory::grant);
  }

  public static ExecutorRuntime runtime() {
    return current().runtime;
  }

  public static ExecutorEndpoint endpoint() {
    return current().endpoint;
  }

  /** Takes no lock once it is there, since a task must report its failure during a shutdown. */
  private static ExecutorState current() {
    ExecutorState state = current;
    return state != null && state.env.equals(SparkEnv.get()) ? state : create();
  }

  private static synchronized ExecutorState create() {
    if (current == null || !current.env.equals(SparkEnv.get())) {
      shutdown();
      ExecutorState state = new ExecutorState();
      // NCCL's threads must be gone before CUDA unloads, with or without the plugin.
      Runtime.getRuntime().addShutdownHook(state.exitHook);
      Threads.start("tidy", state::tidyUntilStopped);
      current = state;
    }
    return current;
  }

  /** Releases every communicator and device. */
  public static synchronized void shutdown() {
    if (current != null) {
      current.close();
    }
  }

  /** Has the plugin hear of this executor's ranks. */
  public static void observe(Observer plugin) {
    observer = plugin;
  }

  /** Returns the plugin, to a task whose application has it. */
  static Observer plugin() {
    Observer plugin = observer;
    if (plugin == null) {
      throw new LockstepException(
          "Executor %s cannot reach the plugin that spark.plugins names, so Lockstep was loaded twice. Ship lockstep.jar once, with --jars."
              .formatted(SparkEnv.get().executorId()));
    }
    return plugin;
  }

  /** Opens nothing, and waits for nothing. */
  public static List<DeviceUse> devices() {
    ExecutorState state = current;
    return state == null ? List.of() : state.runtime.devices().glance();
  }

  /** Returns the size of all resident data here, and then that of its spilled part. */
  public static long[] residentBytes() {
    ExecutorState state = current;
    return state == null
        ? new long[2]
        : new long[] {state.runtime.store().bytes(), state.runtime.store().spilledBytes()};
  }

  private void tidyUntilStopped() {
    while (!closed.get() && !TaskShim.isStopped(env)) {
      runtime.devices().tidy();
      LockSupport.parkNanos(TIDY_NANOS);
    }
    close();
  }

  /** Synchronised, so that the exit hook waits for a release that another thread began. */
  private synchronized void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    try {
      runtime.close();
      LOG.info("Released Lockstep's communicators and devices");
    } catch (RuntimeException e) {
      LOG.warn("Could not release all of Lockstep's communicators and devices", e);
    }
    try {
      Runtime.getRuntime().removeShutdownHook(exitHook);
    } catch (IllegalStateException exiting) {
      // Then the hook has started, and finds nothing to do.
    }
  }
}
