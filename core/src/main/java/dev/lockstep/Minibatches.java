package dev.lockstep;

/**
 * A shard's rows in shuffled batches of one size, epoch after epoch. Each batch is copied into the
 * same matrices on the device. It serves one thread at a time.
 *
 * <pre>{@code
 * Minibatches batches = shard.minibatches(256, seed);
 * Matrix x = batches.matrix("features");
 * for (long step = 0; step < epochs * batches.count(); step++) {
 *   batches.next();
 *   ...
 * }
 * }</pre>
 *
 * <p>An epoch deals each of the rank's rows once, evenly over its batches. A batch is then filled
 * up with repeats of other rows, whose {@link #weights} are 0. On a rank with no rows, all is 0.
 */
@Experimental
public interface Minibatches extends AutoCloseable {
  /** Returns the number of batches in an epoch, which is the same on all ranks. */
  long count();

  /**
   * Queues the copy of the next batch. After an epoch's last, it shuffles again. A graph that has
   * captured this call moves on by one batch at each launch.
   *
   * <p>It sees what earlier calls wrote into the shard, but does not wait for those that run on a
   * {@link DeviceStream} of your own.
   *
   * @throws IllegalStateException if no rank has a row
   */
  void next();

  /** Returns a column of the current batch. Writing to it does not change the shard. */
  Matrix matrix(String column);

  /** Returns one FLOAT32 for each row of the current batch: 1, or 0 if it only fills the batch. */
  Matrix weights();

  /** Frees the matrices, as the end of the shard does too. Closing twice is harmless. */
  @Override
  void close();
}
