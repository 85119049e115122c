package dev.lockstep.internal.ml;

/** A row that no fit can use. It is the cause of the load's failure, and what the user gets. */
final class BadRowException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  BadRowException(String message) {
    super(message);
  }
}
