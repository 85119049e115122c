package dev.lockstep.internal.ml.predictions;

/**
 * The labels and weights of some rows, and each model's number for each row. A reader fills the
 * same one again, so it is valid only until the next is asked for.
 */
public final class Batch {
  /** Long enough to be worth sorting by itself, and short enough to sort within a core's cache. */
  static final int MAX_ROWS = 1 << 16;

  final double[] labels = new double[MAX_ROWS];
  final double[] weights = new double[MAX_ROWS];
  final double[][] values;
  int rows;

  Batch(int models) {
    values = new double[models][MAX_ROWS];
  }

  public int rows() {
    return rows;
  }

  public double[] labels() {
    return labels;
  }

  public double[] weights() {
    return weights;
  }

  public double[] values(int model) {
    return values[model];
  }
}
