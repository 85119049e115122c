package dev.lockstep;

/**
 * The exception of a wait that reached its deadline. The message names the option that sets the
 * deadline.
 */
public final class LockstepTimeoutException extends LockstepException {
  private static final long serialVersionUID = 1;

  /** Creates an exception without a cause. */
  public LockstepTimeoutException(String message) {
    super(message);
  }

  /** Creates an exception with a cause. */
  public LockstepTimeoutException(String message, Throwable cause) {
    super(message, cause);
  }
}
