package dev.lockstep.internal.backend;

/** A failure below the API. The layer that knows the rank turns it into a LockstepException. */
public final class BackendException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public BackendException(String message) {
    super(message);
  }

  public BackendException(String message, Throwable cause) {
    super(message, cause);
  }
}
