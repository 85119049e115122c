package dev.lockstep.internal.spark.task;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.bootstrap.ExecutorRuntime;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.comm.Rendezvous;
import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.util.Threads;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an executor keeps between tasks, and the thread that tidies it and releases it. */
public final class ExecutorState {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorState.class);
  private static final long TIDY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private static volatile @Nullable ExecutorState current;
  private static volatile Observer observer = Observer.NONE;
  private static volatile @Nullable Function<RankSpec, Rendezvous> pluginRoute;

  /** In local mode one JVM may see several applications, each with an environment of its own. */
  private final SparkEnv env = SparkEnv.get();

  private final ExecutorRuntime runtime = new ExecutorRuntime(System::nanoTime);
  private final Thread exitHook = new Thread(this::close, "lockstep-exit");
  private final AtomicBoolean closed = new AtomicBoolean();

  private ExecutorState() {}

  public static synchronized ExecutorRuntime runtime() {
    if (current == null || !current.env.equals(SparkEnv.get())) {
      shutdown();
      ExecutorState state = new ExecutorState();
      // NCCL's threads must be gone before CUDA unloads, with or without the plugin.
      Runtime.getRuntime().addShutdownHook(state.exitHook);
      Threads.start("tidy", state::tidyUntilStopped);
      current = state;
    }
    return current.runtime;
  }

  /** Releases every communicator and device. */
  public static synchronized void shutdown() {
    if (current != null) {
      current.close();
    }
  }

  public static void installPlugin(Function<RankSpec, Rendezvous> route, Observer reporter) {
    pluginRoute = route;
    observer = reporter;
  }

  static Observer observer() {
    return observer;
  }

  /** Opens nothing, and waits for nothing. */
  public static List<DeviceUse> devices() {
    ExecutorState state = current;
    return state == null ? List.of() : state.runtime.devices().glance();
  }

  static Rendezvous pluginRendezvous(RankSpec spec) {
    Function<RankSpec, Rendezvous> route = pluginRoute;
    if (route == null) {
      throw new LockstepException(
          spec.who()
              + " cannot reach the plugin that spark.plugins names, so Lockstep was loaded twice."
              + " Ship lockstep.jar once, with --jars.");
    }
    return route.apply(spec);
  }

  private void tidyUntilStopped() {
    while (!closed.get() && !env.isStopped()) {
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
