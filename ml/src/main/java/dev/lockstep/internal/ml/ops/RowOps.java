package dev.lockstep.internal.ml.ops;

import org.jspecify.annotations.Nullable;

/**
 * The passes that an algorithm can make over one rank's rows, on the CPU or on a GPU. A row has d
 * features x, a label y and a positive weight w. The same rows in the same blocks give the same
 * bits. Not thread safe.
 */
public interface RowOps extends AutoCloseable {
  /** How many sums {@link #moments} gives for each column. */
  int MOMENTS = 4;

  /** Receives the result of a scan for each row, in order. */
  interface RowVisitor {
    /** {@link LossType} says what {@code value} and {@code detail} are. */
    void visit(double value, double detail, double weight);
  }

  /**
   * Returns, for one column after another, sums over its stored entries: of w(x - shift), of w(x -
   * shift)², of w, and of 1.
   */
  double[] moments(double[] shift);

  /**
   * Returns the sum of w z'z, in the upper triangle of a column-major square. z is the row (1, x,
   * y) less {@code shift}, and then times the inverse of {@code factor}, if there is one.
   *
   * @param factor upper triangular and column-major
   */
  double[] gram(double[] shift, double @Nullable [] factor);

  /**
   * Returns the sums of x'r (by feature, then by output), of r and of the loss. The scorer's {@link
   * LossType} says what r and the loss of a row are; for a regression, the sums are its gradient.
   */
  double[] accumulate(Scorer scorer);

  /** Scores each row, and passes its result to the visitor. */
  void scan(Scorer scorer, RowVisitor visitor);

  /**
   * Returns the heap that a pass takes beside the sums that it returns, in bytes.
   *
   * @param sums the length of the sums
   * @param rowWidth the reals that it makes of each row: its scores, or its terms of a Gram matrix
   */
  double scratchBytes(double sums, double rowWidth);

  @Override
  void close();
}
