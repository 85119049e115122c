package dev.lockstep.internal.ml.factors;

import java.util.Arrays;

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

  /** Sorts entries by falling score, and those of one score by place. */
  static void sort(long[] entries, int from, int to) {
    // Bits grow with a float's size. So a positive score becomes a negative long, with those
    // inverted.
    for (int i = from; i < to; i++) {
      entries[i] ^= entries[i] < 0 ? Long.MIN_VALUE : 0xffffffffL << Integer.SIZE;
    }
    Arrays.sort(entries, from, to);
    for (int i = from; i < to; i++) {
      entries[i] ^= entries[i] < 0 ? 0xffffffffL << Integer.SIZE : Long.MIN_VALUE;
    }
  }
}
