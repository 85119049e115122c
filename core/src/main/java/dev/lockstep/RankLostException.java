package dev.lockstep;

/**
 * The exception for a lost executor or connection. {@code run} throws it only when it has no
 * attempts left.
 */
public final class RankLostException extends LockstepException {
  private static final long serialVersionUID = 1;

  /** Creates an exception without a cause. */
  public RankLostException(String message) {
    super(message);
  }

  /** Creates an exception with a cause. */
  public RankLostException(String message, Throwable cause) {
    super(message, cause);
  }
}
