package dev.lockstep.internal.ml.score;

/** A matrix of weights, ready to multiply batches of rows. Not thread safe. */
interface Product extends AutoCloseable {
  /**
   * Writes the products of the first {@code count} rows. In both arrays, one row's values lie after
   * another's.
   */
  void multiply(double[] rows, int count, double[] products);

  @Override
  default void close() {}
}
