package dev.lockstep.internal.spark.columns;

/** Tests of whether an int or a long, given by its largest value, holds a number exactly. */
final class WholeNumbers {
  private WholeNumbers() {}

  static boolean fits(long value, long max) {
    return value >= -max - 1 && value <= max;
  }

  static boolean isExact(double value, long max) {
    // The cast would turn 2^63 into the largest long, which converts back to 2^63.
    return value < 0x1p63 && (double) (long) value == value && fits((long) value, max);
  }
}
