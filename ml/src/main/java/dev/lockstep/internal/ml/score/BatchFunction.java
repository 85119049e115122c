package dev.lockstep.internal.ml.score;

import dev.lockstep.Device;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An output that follows from a few sums over a row, which are faster to make for a batch of rows.
 * {@link #apply} is Spark's own arithmetic, for the rows that a batch cannot take.
 */
public interface BatchFunction<T> extends RowFunction<T> {
  /** Returns the number of sums for each row. */
  int outputs();

  int features();

  /** Returns whether batches are faster than single rows. */
  boolean pays();

  /** Returns what a row costs a core, in multiplications of a matrix product. */
  long work();

  /** Returns what it costs to copy the model to a device, in the same unit, if that is much. */
  default long workOfMove() {
    return 0;
  }

  /** Returns nothing if the model's values do not allow batches. This may copy the model. */
  Optional<Product> onHeap();

  Product onDevice(Device device);

  /**
   * Returns the output for a row whose sums start at {@code from}, or null if only {@link #apply}
   * can tell.
   */
  @Nullable T fromProducts(double[] products, int from, double rowLength);
}
