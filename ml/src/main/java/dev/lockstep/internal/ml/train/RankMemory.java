package dev.lockstep.internal.ml.train;

/** The limits on what a rank makes, for sizes that its {@link Footprint} could not know. */
public interface RankMemory {
  /**
   * Reserves more of this rank's heap, until the fit ends.
   *
   * @throws IllegalArgumentException if it is not free
   */
  void reserveHeap(double bytes);

  /** Refuses a result of this size if the driver would not accept it. */
  void checkResult(double bytes);
}
