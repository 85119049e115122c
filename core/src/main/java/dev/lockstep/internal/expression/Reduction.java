package dev.lockstep.internal.expression;

import java.util.Locale;

/**
 * A function that turns many elements into one. All but the sum pick an element: the first NaN, or
 * else the first that is the smallest or the largest.
 */
public enum Reduction {
  SUM,
  MIN,
  MAX,
  ARGMIN,
  ARGMAX;

  public boolean picksLargest() {
    return this == MAX || this == ARGMAX;
  }

  /** Returns whether the result is the picked element's place, and not its value. */
  public boolean givesPlace() {
    return this == ARGMIN || this == ARGMAX;
  }

  /** Returns its name in an expression. */
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
