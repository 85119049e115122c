package dev.lockstep.internal.ml.als;

import dev.lockstep.DeviceView;

/**
 * The steps over one rank's ratings, on the CPU or on a GPU. None is collective. Not thread safe.
 */
interface AlsOps extends AutoCloseable {
  /**
   * Writes entries. Each has {@link RatingExchange#WORDS} words, of which the first is its number.
   */
  void place(int[] ratings, DeviceView entries);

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
