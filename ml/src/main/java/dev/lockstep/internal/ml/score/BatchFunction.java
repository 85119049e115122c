package dev.lockstep.internal.ml.score;

import org.apache.spark.ml.linalg.DenseMatrix;
import org.jspecify.annotations.Nullable;

/**
 * An output that follows from a row's products with a matrix, so that one matrix product serves a
 * batch of rows. {@link #apply} is Spark's own arithmetic, for the rows that a batch cannot take.
 */
public interface BatchFunction<T> extends RowFunction<T> {
  /** Returns the number of products for each row. */
  int outputs();

  int features();

  /** Returns a matrix with a row for each output. This may copy the model. */
  DenseMatrix weights();

  /**
   * Returns the output for a row whose products start at {@code from}, or null if only {@link
   * #apply} can tell.
   */
  @Nullable T fromProducts(double[] products, int from, double rowLength);
}
