package dev.lockstep;

/** A failure of a job, a rank or a device. Bad arguments get Java's usual exceptions instead. */
public class LockstepException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates an exception without a cause. */
  public LockstepException(String message) {
    super(message);
  }

  /** Creates an exception with a cause. */
  public LockstepException(String message, Throwable cause) {
    super(message, cause);
  }
}
