package dev.lockstep.internal.spi;

/**
 * A failure of a backend or a socket. The layer that knows the rank turns it into a {@code
 * LockstepException} that names the rank.
 */
public final class BackendException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private boolean loss;

  public BackendException(String message) {
    super(message);
  }

  public BackendException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Marks it as the loss of a peer or a connection, which another attempt may cure. */
  public BackendException asLoss() {
    loss = true;
    return this;
  }

  public boolean isLoss() {
    return loss;
  }
}
