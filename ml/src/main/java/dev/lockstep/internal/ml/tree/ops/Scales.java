package dev.lockstep.internal.ml.tree.ops;

/**
 * The powers of two by which a row's terms become integers, whose sums are the same in any order.
 *
 * @param centre is taken from each target first, so that a large mean costs no digits
 * @param weight for a row's weight
 * @param sum for the weight times the target
 * @param square for the weight times the target's square
 */
public record Scales(double centre, double weight, double sum, double square) {
  /** A node's own sums have a second integer, for what the first rounded away, at this scale. */
  public static final double FINE = 0x1p26;

  /** The integers of a node's own sums: two each for the weight, the sum and the square. */
  public static final int MOMENTS = 6;

  /** Returns the largest scale at which so many terms of this size add up within 61 bits. */
  public static double fitting(double terms, double largest) {
    return Math.scalb(1.0, Math.min(1000, 60 - Math.getExponent(terms * largest)));
  }
}
