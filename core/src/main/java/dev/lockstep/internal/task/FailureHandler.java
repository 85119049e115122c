package dev.lockstep.internal.task;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.callcheck.CallLog;
import dev.lockstep.internal.comm.CachedCommunicator;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.KilledException;
import dev.lockstep.internal.spi.BackendException;

/**
 * The handler of a task's failures: it passes the first one on to the peers and the driver. Thread
 * safe.
 */
public final class FailureHandler {
  private final RankSpec spec;
  private final CachedCommunicator cachedComm;
  private final CallLog callLog;

  @GuardedBy("this")
  private boolean reported;

  FailureHandler(RankSpec spec, CachedCommunicator cachedComm, CallLog callLog) {
    this.spec = spec;
    this.cachedComm = cachedComm;
    this.callLog = callLog;
  }

  /**
   * Runs a step, without taking a lock, and fails the communicator if the step fails. A refused
   * argument is only thrown.
   */
  public void failOnError(Runnable step) {
    try {
      step.run();
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    }
  }

  /** Fails the communicator on every rank, and returns its first failure, which may be earlier. */
  public LockstepException fail(RuntimeException failure) {
    LockstepException named = spec.explain(failure);
    if (cachedComm.isUsable() && !(named instanceof KilledException)) {
      if (named instanceof LockstepTimeoutException) {
        named = new LockstepTimeoutException(named.getMessage() + callLog.report(), named);
      } else {
        callLog.awaitPossibleMismatch();
      }
    }
    return cachedComm.fail(named);
  }

  /**
   * Tells the driver of the first failure, once. It is synchronized so that a task cannot end while
   * its watchdog is still reporting.
   */
  public synchronized void report() {
    Failure first = cachedComm.firstFailure();
    if (first != null && !reported) {
      reported = true;
      spec.report(first);
    }
  }
}
