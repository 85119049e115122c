package dev.lockstep.internal.ml.factors;

import dev.ludovic.netlib.blas.BLAS;

/** {@link TopScores} on a core. It scores a cacheful of candidates at a time. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record HeapTopScores(float[] candidates, int rank, int wanted) implements TopScores {
  private static final int SIDE = 256;

  @Override
  public long[] of(float[] factors) {
    int rows = factors.length / rank;
    int all = candidates.length / rank;
    long[] best = new long[Math.multiplyExact(rows, wanted)];
    float[] scores = new float[SIDE * SIDE];
    for (int top = 0; top < rows; top += SIDE) {
      int height = Math.min(SIDE, rows - top);
      for (int first = 0; first < all; first += SIDE) {
        int width = Math.min(SIDE, all - first);
        BLAS.getInstance()
            .sgemm(
                "T",
                "N",
                width,
                height,
                rank,
                1,
                candidates,
                first * rank,
                rank,
                factors,
                top * rank,
                rank,
                0,
                scores,
                0,
                SIDE);
        for (int row = 0; row < height; row++) {
          offer(scores, row * SIDE, first, width, best, (top + row) * wanted);
        }
      }
    }
    return best;
  }

  /** A row's entries are a heap whose root has the least score, once it is full. */
  private void offer(float[] scores, int from, int first, int count, long[] best, int root) {
    for (int i = 0, place = first; i < count; i++, place++) {
      float score = scores[from + i];
      if (place < wanted || score > TopScores.scoreOf(best[root])) {
        // The first entries fill it from the end, which is how a heap is built.
        int at = Math.max(0, wanted - 1 - place);
        for (int child = 2 * at + 1; child < wanted; at = child, child = 2 * at + 1) {
          if (child + 1 < wanted
              && TopScores.scoreOf(best[root + child + 1])
                  < TopScores.scoreOf(best[root + child])) {
            child++;
          }
          if (!(TopScores.scoreOf(best[root + child]) < score)) {
            break;
          }
          best[root + at] = best[root + child];
        }
        best[root + at] = ((long) Float.floatToRawIntBits(score) << Integer.SIZE) | place;
      }
    }
  }
}
