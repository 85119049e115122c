package dev.lockstep.internal.failure;

import dev.lockstep.LockstepException;

/**
 * The exception of a task that Spark killed. The reason is on the driver, so this is never a job's
 * first failure.
 */
public final class KilledException extends LockstepException {
  private static final long serialVersionUID = 1;

  public KilledException(String message) {
    super(message);
  }
}
