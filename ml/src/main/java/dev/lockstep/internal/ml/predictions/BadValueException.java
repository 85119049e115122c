package dev.lockstep.internal.ml.predictions;

import dev.lockstep.internal.ml.features.BadFeaturesException;

/**
 * The error for a value that a metric cannot use. It fails the job, and the user gets its message.
 */
public final class BadValueException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public BadValueException(String column, String what, String fix) {
    super("Column '%s' has %s. %s".formatted(column, what, fix));
  }

  static BadValueException ofNull(String column) {
    return new BadValueException(column, "null", BadFeaturesException.FILL_IN);
  }
}
