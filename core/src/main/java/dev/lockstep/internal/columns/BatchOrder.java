package dev.lockstep.internal.columns;

/**
 * The order in which one rank's rows fill its minibatches. It is a function of the step, so no list
 * of rows is stored, shuffled or uploaded. {@code columns.cu} computes the same on a GPU.
 *
 * @param rows of this rank, at least 1
 * @param count the batches of an epoch
 * @param key decides the permutations
 */
record BatchOrder(long rows, long count, long key) {
  private static final int ROUNDS = 8;
  private static final long GOLDEN_GAMMA = 0x9e3779b97f4a7c15L;

  static long keyOf(long seed, int rank) {
    return mix(mix(seed) + rank);
  }

  /** Returns how many of a batch's first slots have rows that count. */
  int realRows(long step) {
    return (int) (start(step % count + 1) - start(step % count));
  }

  /**
   * Returns the row in a slot of a batch. A Feistel network permutes the numbers of an even count
   * of bits, and is applied until it gives a row, which takes under four turns on average.
   */
  long row(long step, int slot) {
    long epochKey = mix(key + step / count);
    int half = halfBits();
    long mask = (1L << half) - 1;
    long row = (start(step % count) + slot) % rows;
    do {
      for (int round = 0; round < ROUNDS; round++) {
        long low = row & mask;
        row = (low << half) | (((row >>> half) ^ mix(epochKey + low * ROUNDS + round)) & mask);
      }
    } while (row >= rows);
    return row;
  }

  int halfBits() {
    return (Long.SIZE - Long.numberOfLeadingZeros(rows - 1) + 1) / 2;
  }

  private long start(long batch) {
    return batch * rows / count;
  }

  /** The output function of SplitMix64. */
  private static long mix(long value) {
    long bits = value * GOLDEN_GAMMA + GOLDEN_GAMMA;
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }
}
