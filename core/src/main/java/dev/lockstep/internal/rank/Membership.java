package dev.lockstep.internal.rank;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.Cleanup;
import java.util.concurrent.atomic.AtomicBoolean;

/** A task's place in a communicator, from joining until one of the two ways to end. Thread safe. */
public final class Membership {
  private final Session session;
  private final TaskDevice device;
  private final Communicator communicator;
  private final AtomicBoolean ending = new AtomicBoolean();

  Membership(Session session) {
    this.session = session;
    this.device = new TaskDevice(session);
    this.communicator =
        new TaskCommunicator(device, new Launcher(device), session.group().team(), null);
  }

  public Communicator communicator() {
    return communicator;
  }

  /** If this throws, the membership has ended. */
  void start() {
    orEnd(() -> WarmUp.ifWanted(device, session.group().team()));
  }

  /**
   * Ends a task whose code succeeded. It throws if the communicator has failed or the ranks made
   * different calls, so that a caught exception cannot turn into a wrong result.
   */
  public void finish() {
    if (ending.compareAndSet(false, true)) {
      orEnd(
          () -> {
            device.streams().closeAll();
            session.verify();
          });
      session.end(
          () ->
              Cleanup.all(
                  () -> device.buffers().closeAll(true),
                  () -> session.guard(session.memory()::freeClosedWindows)));
    }
  }

  /** Ends a task that failed, and fails its peers with the cause. It waits for none of them. */
  public void abandon(Throwable cause) {
    if (ending.compareAndSet(false, true)) {
      end(cause);
    }
  }

  private void orEnd(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error e) {
      end(e);
      throw e;
    }
  }

  private void end(Throwable cause) {
    StackTraceElement[] stack = cause.getStackTrace();
    session.fail(
        new LockstepException(
            session.spec().who()
                + " failed: "
                + cause
                + (stack.length > 0 ? ", at " + stack[0] : ""),
            cause));
    Cleanup.after(
        cause,
        () ->
            session.end(
                () ->
                    Cleanup.all(
                        device.streams()::closeAll, () -> device.buffers().closeAll(false))));
  }
}
