package dev.lockstep.internal.ml.tree.grow;

import java.util.function.IntSupplier;
import org.apache.commons.math3.random.Well19937c;
import org.apache.commons.math3.util.FastMath;

/**
 * The samples of Commons Math's {@code PoissonDistribution} for a seed, which are MLlib's
 * bootstrap. A partition's samples are one sequence, so no GPU can share the work, and with Commons
 * Math it would be half of a forest's fit. This makes them in blocks, without a branch or a table
 * of indices. Not thread safe.
 */
final class PoissonCounts implements IntSupplier {
  // The generator is WELL19937c, of Panneton, L'Ecuyer and Matsumoto. These are its lags.
  private static final int WORDS = 624;
  private static final int NEAR = 70;
  private static final int MIDDLE = 179;
  private static final int FAR = 449;

  private static final int UNIFORMS_PER_BLOCK = 2048;
  private static final long ONE = Double.doubleToLongBits(1);

  /** The state, from its oldest word to its newest, and room for a block's words. */
  private final int[] words = new int[WORDS + 2 * UNIFORMS_PER_BLOCK];

  private final int[] counts = new int[UNIFORMS_PER_BLOCK];
  private final long least;
  private final int most;
  private int size;
  private int next;

  // The sample that the last block left unfinished.
  private double product = 1;
  private int count;

  @SuppressWarnings("serial") // It only shows the state that a seed gives.
  private static final class Seeded extends Well19937c {
    Seeded(long seed) {
      super(seed);
    }

    int word(int age) {
      return v[age];
    }
  }

  /** The mean is at most 1. */
  PoissonCounts(double mean, long seed) {
    this.least = Double.doubleToLongBits(FastMath.exp(-mean));
    this.most = (int) Math.ceil(1000 * mean);
    Seeded seeded = new Seeded(seed);
    for (int age = 0; age < WORDS; age++) {
      words[WORDS - 1 - age] = seeded.word(age);
    }
  }

  @Override
  public int getAsInt() {
    if (next == size) {
      drawBlock();
    }
    return counts[next++];
  }

  /**
   * A sample is the number of uniforms that can be multiplied before the product is below least.
   */
  private void drawBlock() {
    int done = 0;
    int times = count;
    double running = product;
    int newest = words[WORDS - 1];
    for (int at = WORDS - 1; at < words.length - 1; at += 2) {
      int first = step(at, newest);
      newest = step(at + 1, first);
      long uniform = ((long) leadingBits(first) << 26) | leadingBits(newest);
      // Positive reals have the order of their bits.
      long bits = Double.doubleToRawLongBits(running * ((double) uniform * 0x1p-52));
      int below = (int) ((bits - least) >> 63);
      times += 1 + below;
      int ends = below | ((most - 1 - times) >> 31);
      counts[done] = times;
      done -= ends;
      times &= ~ends;
      running = Double.longBitsToDouble(bits ^ ((bits ^ ONE) & ends));
    }
    System.arraycopy(words, words.length - WORDS, words, 0, WORDS - 1);
    words[WORDS - 1] = newest;
    count = times;
    product = running;
    size = done;
    next = 0;
  }

  /** Stores what becomes of the newest word, which has this place, and returns the next one. */
  private int step(int at, int newest) {
    int near = words[at - NEAR];
    int far = words[at - FAR];
    int oldest =
        (words[at - WORDS + 1] & Integer.MIN_VALUE) | (words[at - WORDS + 2] & Integer.MAX_VALUE);
    int young = newest ^ (newest << 25) ^ (near ^ (near >>> 27));
    int old = (words[at - MIDDLE] >>> 9) ^ far ^ (far >>> 1);
    int both = young ^ old;
    words[at] = both;
    // The published recurrence also adds young, old and both, which cancel.
    return oldest ^ (old << 21) ^ (young << 9) ^ (both >>> 21);
  }

  /** Returns the first 26 bits of a word's output. */
  private static int leadingBits(int word) {
    int tempered = word ^ ((word << 7) & 0xe46e1700);
    return (tempered ^ ((tempered << 15) & 0x9b868000)) >>> 6;
  }
}
