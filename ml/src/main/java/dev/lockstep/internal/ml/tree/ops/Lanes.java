package dev.lockstep.internal.ml.tree.ops;

/**
 * The integers in one bin of a histogram. For classes they are each class's weight, and for a
 * regression the sum of the targets and their weight. With weights, the number of rows follows.
 *
 * @param classes 0 for a regression
 */
public record Lanes(int classes, boolean weighted) {
  // The lanes of a regression.
  public static final int SUM = 0;
  public static final int WEIGHT = 1;

  public int count() {
    return (classes > 0 ? classes : 2) + (weighted ? 1 : 0);
  }

  /** Returns how many of the first lanes can need more than 32 bits for a few thousand rows. */
  public int wide() {
    return classes > 0 && !weighted ? 0 : count() - 1;
  }

  public long rows(long[] lanes) {
    long rows = 0;
    for (int lane = wide(); lane < lanes.length; lane++) {
      rows += lanes[lane];
    }
    return rows;
  }
}
