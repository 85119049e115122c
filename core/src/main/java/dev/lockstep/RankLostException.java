package dev.lockstep;

/** An executor or a connection was lost. {@code run} throws it only when out of attempts. */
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
