package dev.lockstep.internal.bootstrap;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.collective.TaskCommunicator;
import dev.lockstep.internal.launch.CollectiveLauncher;
import dev.lockstep.internal.launch.Preconnect;
import dev.lockstep.internal.matrix.TaskMatrices;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.task.Watchdog;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.UserCode;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The owner of a task's communicator and device, from {@link Bootstrap#join} until {@link #finish}
 * or {@link #abandon}. Thread safe.
 */
public final class RankLifecycle {
  private final RankContext context;
  private final TaskDevice device;
  private final @Nullable Communicator communicator;
  private final CollectiveLauncher launcher;
  private final Watchdog watchdog;
  private final AtomicBoolean ending = new AtomicBoolean();

  RankLifecycle(RankContext context) {
    this.context = context;
    this.device = new TaskDevice(context, TaskMatrices::new);
    this.watchdog = new Watchdog(context);
    this.launcher = new CollectiveLauncher(device);
    this.communicator =
        context.spec().isRank()
            ? new TaskCommunicator(device, launcher, context.cachedComm().handle(), null)
            : null;
  }

  public Communicator communicator() {
    return requireNonNull(communicator);
  }

  public Device device() {
    return device;
  }

  public RankMetrics metrics() {
    return context.metrics();
  }

  /**
   * Starts the watchdog, the metrics and any early connecting. If it throws, the task has already
   * been ended.
   */
  void start() {
    watchdog.start();
    orEnd(
        () -> {
          context.begin();
          if (context.spec().isRank()) {
            Preconnect.ifWanted(device, context.cachedComm().handle());
          }
        });
  }

  /**
   * Ends a task whose code succeeded. It throws if the communicator has failed or the ranks made
   * different calls, so that a caught exception cannot turn into a wrong result.
   */
  public void finish() {
    if (ending.compareAndSet(false, true)) {
      orEnd(
          () -> {
            launcher.close();
            device.closeMappings(true);
            device.streams().closeAll();
            context.waiter().awaitAllAndVerify();
          });
      watchdog.stop();
      context.end(
          () ->
              Cleanup.all(
                  launcher.graphs()::closeAll,
                  () -> device.closeBuffers(true),
                  () -> context.failures().failOnError(this::giveBackMemory)));
    }
  }

  private void giveBackMemory() {
    context.deviceContext().freeDeferred();
    if (!context.spec().isRank()) {
      // The GPU's other tasks have pools of their own, and could not use what this one holds.
      boolean unused = context.deviceContext().tryTrim();
    }
  }

  /**
   * Ends a task that failed, and fails its peers with the cause. It returns the stage's first
   * failure, which may be another rank's that led to this one.
   */
  public LockstepException abandon(Throwable cause) {
    return ending.compareAndSet(false, true) ? end(cause) : context.failures().fail(explain(cause));
  }

  private void orEnd(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error e) {
      end(e);
      throw e;
    }
  }

  private LockstepException end(Throwable cause) {
    watchdog.stop();
    LockstepException first = context.failures().fail(explain(cause));
    context.failures().report();
    Cleanup.after(
        first,
        () ->
            context.end(
                () ->
                    Cleanup.all(
                        device.streams()::closeAll,
                        launcher.graphs()::closeAll,
                        () -> device.closeMappings(false),
                        () -> device.closeBuffers(false))));
    if (!(cause instanceof LockstepException) && !cause.equals(first.getCause())) {
      first.addSuppressed(cause);
    }
    return first;
  }

  /**
   * Turns what the task threw into a failure that names this rank. Only a loss that Lockstep saw
   * itself becomes a {@link RankLostException}, so a user's exception cannot cause a retry.
   */
  private LockstepException explain(Throwable cause) {
    if (cause instanceof OutOfDeviceMemoryException outOfMemory) {
      return outOfMemory;
    }
    if (context.spec().killed().getAsBoolean()) {
      return context.spec().wasKilled();
    }
    String where = UserCode.lineOf(cause).map(line -> ", at " + line).orElse("");
    String message = context.spec().who() + " failed: " + cause + where;
    return context
        .spec()
        .driverClient()
        .lostInput()
        .<LockstepException>map(lost -> new RankLostException(message + ".", lost))
        .orElseGet(() -> new LockstepException(message, cause));
  }
}
