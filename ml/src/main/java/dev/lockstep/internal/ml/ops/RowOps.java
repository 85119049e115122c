package dev.lockstep.internal.ml.ops;

import dev.lockstep.DeviceView;
import org.jspecify.annotations.Nullable;

/**
 * The passes that an algorithm can make over one rank's rows, on the CPU or on a GPU. A row has d
 * features x, a label y and a positive weight w. The same rows in the same blocks give the same
 * bits. Not thread safe.
 *
 * <p>A pass leaves its sums on the device, where a collective can take them. Their view must hold
 * zeros before it.
 */
public interface RowOps extends AutoCloseable {
  /** How many sums {@link #moments} gives for each column. */
  int MOMENTS = 4;

  /** How many results a row has beside its slopes: the loss and the detail. */
  int RESULTS = 2;

  /** Receives the results of a scan for each row, in order and without the weight. */
  interface RowVisitor {
    void visit(double loss, double detail, double weight);
  }

  /**
   * Writes, for one column after another, sums over its stored entries: of w(x - shift), of w(x -
   * shift)², of w, and of 1.
   */
  void moments(double[] shift, DeviceView sums);

  /**
   * Writes the sum of w z'z, in the upper triangle of a column-major square. z is the row (1, x, y)
   * less {@code shift}, and then times the inverse of {@code factor}, if there is one.
   *
   * @param factor upper triangular and column-major
   */
  void gram(double[] shift, double @Nullable [] factor, DeviceView sums);

  /**
   * Writes {@code count} Gram matrices in which the scorer weighs the rows, and then the weighted
   * sums of the loss and of the detail. Matrix c is that of {@link #gram} with w times the slope of
   * output c as the weight, which must not be negative, and with the detail in place of y.
   */
  void grams(double[] shift, Scorer scorer, int count, DeviceView sums);

  /**
   * Writes the weighted sums of x times the slopes (by feature, then by output), of the slopes, of
   * the loss and of the detail. For a regression, the first two are its gradient.
   */
  void accumulate(Scorer scorer, DeviceView sums);

  /** The same, for a model that is on the device already. */
  void accumulate(DeviceScorer scorer, DeviceView sums);

  /** Scores each row, and passes its results to the visitor. */
  void scan(Scorer scorer, RowVisitor visitor);

  /**
   * Returns the heap that a pass takes beside one copy of its sums, in bytes.
   *
   * @param sums the length of the sums
   * @param rowWidth the reals that it makes of each row: its scores, or its terms of a Gram matrix
   */
  double scratchBytes(double sums, double rowWidth);

  @Override
  void close();
}
