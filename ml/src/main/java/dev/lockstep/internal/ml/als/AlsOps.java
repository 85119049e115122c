package dev.lockstep.internal.ml.als;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.ratings.OwnRatings;

/**
 * The steps over one rank's ratings, on the CPU or on a GPU. None is collective. Not thread safe.
 */
interface AlsOps extends AutoCloseable {
  /**
   * Solves each row's normal equations in float64, and returns false if any is singular.
   *
   * @param others the other side's factors
   * @param gram the upper triangle of a square that is added to each row's matrix
   * @param solved the factors of these rows
   */
  boolean solve(OwnRatings ratings, DeviceView others, DeviceView gram, DeviceView solved);

  @Override
  default void close() {}
}
