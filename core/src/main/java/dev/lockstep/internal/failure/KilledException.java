package dev.lockstep.internal.failure;

import dev.lockstep.LockstepException;

/** Spark killed a task. The reason is on the driver, so this is never a job's first failure. */
public final class KilledException extends LockstepException {
  private static final long serialVersionUID = 1;

  public KilledException(String message) {
    super(message);
  }
}
