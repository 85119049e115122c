package dev.lockstep.internal.ml.tree.grow;

import java.util.function.IntSupplier;
import org.apache.commons.math3.random.Well19937c;
import org.apache.commons.math3.util.FastMath;

/**
 * The samples of Commons Math's {@code PoissonDistribution} for a seed, which are MLlib's
 * bootstrap. A partition's samples are one sequence, so no GPU can share the work, and with Commons
 * Math it would be a third of a forest's fit. This makes them in blocks, without a branch or a
 * table of indices. Not thread safe.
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

  private final int[] outputs = new int[2 * UNIFORMS_PER_BLOCK];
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
    generate();
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = leadingBits(outputs[i]);
    }
    int done = 0;
    int times = count;
    double running = product;
    for (int i = 0; i < UNIFORMS_PER_BLOCK; i++) {
      double uniform = (outputs[2 * i] * 0x1p26 + outputs[2 * i + 1]) * 0x1p-52;
      // Positive reals have the order of their bits.
      long bits = Double.doubleToRawLongBits(running * uniform);
      int below = (int) ((bits - least) >> 63);
      times += 1 + below;
      int ends = below | ((most - 1 - times) >> 31);
      counts[done] = times;
      done -= ends;
      times &= ~ends;
      running = Double.longBitsToDouble(bits ^ ((bits ^ ONE) & ends));
    }
    count = times;
    product = running;
    size = done;
    next = 0;
  }

  private void generate() {
    int newest = words[WORDS - 1];
    for (int i = 0, at = WORDS - 1; i < outputs.length; i++) {
      int near = words[at + i - NEAR];
      int far = words[at + i - FAR];
      int oldest = (words[i] & Integer.MIN_VALUE) | (words[i + 1] & Integer.MAX_VALUE);
      int young = newest ^ (newest << 25) ^ (near ^ (near >>> 27));
      int old = (words[at + i - MIDDLE] >>> 9) ^ far ^ (far >>> 1);
      int both = young ^ old;
      words[at + i] = both;
      // The published recurrence also adds young, old and both, which cancel.
      newest = oldest ^ (old << 21) ^ (young << 9) ^ (both >>> 21);
      outputs[i] = newest;
    }
    System.arraycopy(words, words.length - WORDS, words, 0, WORDS - 1);
    words[WORDS - 1] = newest;
  }

  /** Returns the first 26 bits of a word's output. */
  private static int leadingBits(int word) {
    int tempered = word ^ ((word << 7) & 0xe46e1700);
    return (tempered ^ ((tempered << 15) & 0x9b868000)) >>> 6;
  }
}
