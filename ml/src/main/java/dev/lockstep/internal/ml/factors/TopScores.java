package dev.lockstep.internal.ml.factors;

/**
 * Finds, for each of some factors, the candidates with which its product is highest. Not thread
 * safe.
 */
public interface TopScores extends AutoCloseable {
  /**
   * Returns as many entries for each factor as were asked for, in any order. An entry has a score's
   * bits in its high half, and its candidate's place in the low one.
   */
  long[] of(float[] factors);

  @Override
  default void close() {}

  static float scoreOf(long entry) {
    return Float.intBitsToFloat((int) (entry >> Integer.SIZE));
  }
}
