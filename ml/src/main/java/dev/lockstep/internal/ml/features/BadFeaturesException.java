package dev.lockstep.internal.ml.features;

/** The error for a row whose features cannot be read. Its reader's caller knows the column. */
public final class BadFeaturesException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public static final String FILL_IN = "Drop such rows, or fill them in.";

  private final String what;
  private final String fix;

  BadFeaturesException(String what, String fix) {
    super("The features have %s. %s".formatted(what, fix));
    this.what = what;
    this.fix = fix;
  }

  /** Returns what the row has, such as "null at index 3". */
  public String what() {
    return what;
  }

  /** Returns a sentence that says what to do. */
  public String fix() {
    return fix;
  }
}
