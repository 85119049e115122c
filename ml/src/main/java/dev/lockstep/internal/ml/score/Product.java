package dev.lockstep.internal.ml.score;

/** A model's weights, ready to make the sums of batches of rows. Not thread safe. */
public interface Product extends AutoCloseable {
  /**
   * Writes the sums of the first {@code count} rows. In both arrays, one row's values lie after
   * another's.
   */
  void multiply(double[] rows, int count, double[] products);

  @Override
  default void close() {}
}
