package dev.lockstep.internal.ml.load;

/** The error for a row that no fit can use. It fails the load, and the user gets its message. */
final class BadRowException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  BadRowException(String message) {
    super(message);
  }
}
