package dev.lockstep.internal.ml.train;

/**
 * The most heap that a fit takes at one time, in bytes. The sizes are doubles, since the sizes of a
 * fit that must be refused can overflow a long.
 *
 * @param what the fit and its sizes, as the subject of a message
 * @param fix what makes the fit smaller, to follow "or"
 * @param longestArray in elements
 * @param sums how many a pass over the rows writes
 * @param rowWidth the reals that a pass makes of each row
 * @param root what rank 0 holds, with one pass's sums
 * @param peer the same for each other rank
 * @param result what rank 0 sends to the driver
 * @param finish what the driver needs, beside the result, to make the model
 */
public record Footprint(
    String what,
    String fix,
    double longestArray,
    double sums,
    double rowWidth,
    double root,
    double peer,
    double result,
    double finish) {

  /** A result, and the buffer that doubles while it is serialised. Spark's copies come later. */
  private static final int RESULT_COPIES_ON_ROOT = 4;

  /** Spark's block, its task result and the value in that, and then the result itself. */
  private static final int RESULT_COPIES_ON_DRIVER = 4;

  /** A task holds its value, and that serialised, until after the driver has begun to read. */
  private static final int RESULT_COPIES_OF_ENDED_TASK = 2;

  /** {@code scratch} is what the rank's arithmetic takes beside the sums that it returns. */
  public double onRank(int rank, double scratch) {
    return rank == 0 ? Math.max(root + scratch, RESULT_COPIES_ON_ROOT * result) : peer + scratch;
  }

  /** {@code local} is whether rank 0 runs in the driver's JVM. */
  public double onDriver(boolean local) {
    int copies = RESULT_COPIES_ON_DRIVER + (local ? RESULT_COPIES_OF_ENDED_TASK : 0);
    return Math.max(copies * result, result + finish);
  }
}
