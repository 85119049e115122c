package dev.lockstep;

/** How the ranks' elements are combined. */
public enum ReduceOp {
  /** The sum. */
  SUM,
  /** The product. */
  PRODUCT,
  /** The smallest value. As in C's {@code fmin}, the result is NaN only if every value is. */
  MIN,
  /** The largest value. As in C's {@code fmax}, the result is NaN only if every value is. */
  MAX,
  /**
   * The sum divided by the number of ranks. Integers are rounded towards zero, after a sum that may
   * wrap around.
   */
  AVERAGE
}
