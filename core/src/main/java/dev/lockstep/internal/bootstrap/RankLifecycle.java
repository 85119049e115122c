package dev.lockstep.internal.bootstrap;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.collective.CollectiveLauncher;
import dev.lockstep.internal.collective.Preconnect;
import dev.lockstep.internal.collective.TaskCommunicator;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.task.Watchdog;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.UserCode;
import java.util.concurrent.atomic.AtomicBoolean;

/** A task's place in a communicator, from joining until one of the two ways to end. Thread safe. */
public final class RankLifecycle {
  private final RankContext session;
  private final TaskDevice device;
  private final Communicator communicator;
  private final CollectiveLauncher launcher;
  private final Watchdog watchdog;
  private final AtomicBoolean ending = new AtomicBoolean();

  RankLifecycle(RankContext session) {
    this.session = session;
    this.device = new TaskDevice(session);
    this.watchdog = new Watchdog(session);
    this.launcher = new CollectiveLauncher(device);
    this.communicator = new TaskCommunicator(device, launcher, session.group().team(), null);
  }

  public Communicator communicator() {
    return communicator;
  }

  public RankMetrics metrics() {
    return session.metrics();
  }

  /** If this throws, the lifecycle has ended. */
  void start() {
    watchdog.start();
    orEnd(
        () -> {
          session.begin();
          Preconnect.ifWanted(device, session.group().team());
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
            device.streams().closeAll();
            session.waiter().verify();
          });
      watchdog.stop();
      session.end(
          () ->
              Cleanup.all(
                  () -> device.buffers().closeAll(true),
                  () -> session.failures().failOnError(session.memory()::freeDeferred)));
    }
  }

  /**
   * Ends a task that failed, and fails its peers with the cause. It returns the stage's first
   * failure, of which this one may be only an echo.
   */
  public LockstepException abandon(Throwable cause) {
    return ending.compareAndSet(false, true) ? end(cause) : session.failures().fail(explain(cause));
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
    LockstepException first = session.failures().fail(explain(cause));
    session.failures().report();
    Cleanup.after(
        first,
        () ->
            session.end(
                () ->
                    Cleanup.all(
                        device.streams()::closeAll, () -> device.buffers().closeAll(false))));
    if (!(cause instanceof LockstepException) && !cause.equals(first.getCause())) {
      first.addSuppressed(cause);
    }
    return first;
  }

  /** Whatever type a user throws, only a failure that Lockstep saw itself counts as a loss. */
  private LockstepException explain(Throwable cause) {
    if (cause instanceof OutOfDeviceMemoryException memory) {
      return memory;
    }
    if (session.spec().killed().getAsBoolean()) {
      return session.spec().wasKilled();
    }
    String where = UserCode.lineOf(cause).map(line -> ", at " + line).orElse("");
    String message = session.spec().who() + " failed: " + cause + where;
    return session
        .spec()
        .driverClient()
        .lostInput()
        .<LockstepException>map(lost -> new RankLostException(message + ".", lost))
        .orElseGet(() -> new LockstepException(message, cause));
  }
}
