package dev.lockstep.internal.ml.als;

import dev.lockstep.Matrix;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.spark.shim.mllib.Sampling;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;

/**
 * MLlib's first factors: for each id a random direction, drawn in the order of the ids of its
 * block.
 */
final class FactorStart {
  private static final int PIECE_FLOATS = 1 << 20;

  private FactorStart() {}

  static void write(Matrix factors, int[] ids, int rank, int blocks, long seed, Workers workers) {
    Map<Integer, Random> generators = new ConcurrentHashMap<>();
    int stride = factors.columns();
    int threads = Math.min(blocks, workers.cores());
    for (int from = 0, step = PIECE_FLOATS / stride + 1; from < ids.length; from += step) {
      int[] some = Arrays.copyOfRange(ids, from, Math.min(ids.length, from + step));
      float[] piece = new float[some.length * stride];
      workers.forEach(
          threads,
          thread -> {
            for (int i = 0; i < some.length; i++) {
              int block = Math.floorMod(some[i], blocks);
              if (block % threads == thread) {
                draw(
                    generators.computeIfAbsent(block, own -> Sampling.blockGenerator(seed, own)),
                    piece,
                    i * stride,
                    rank);
              }
            }
          });
      factors.rows(from, some.length).values().copyFrom(piece);
    }
  }

  private static void draw(Random random, float[] piece, int start, int rank) {
    double squares = 0;
    for (int at = start; at < start + rank; at++) {
      piece[at] = (float) random.nextGaussian();
      squares += (double) piece[at] * piece[at];
    }
    float scale = 1 / (float) Math.sqrt(squares);
    for (int at = start; at < start + rank; at++) {
      piece[at] *= scale;
    }
  }
}
