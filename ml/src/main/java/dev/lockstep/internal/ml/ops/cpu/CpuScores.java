package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.util.Arrays;

/** One thread's part of the passes that score rows. */
final class CpuScores {
  private static final BLAS VECTORS = JavaBLAS.getInstance();

  private final Scorer scorer;
  private final int outputs;
  private final CompiledLoss loss;

  /** A pass that only sums rows has such coefficients, and then needs no product. */
  private final boolean hasOnlyZeros;

  /** By row, its scores and then its weighted slopes. */
  private final double[] scores;

  CpuScores(Scorer scorer) {
    this.scorer = scorer;
    this.outputs = scorer.outputs();
    this.loss = CompiledLoss.of(scorer.loss());
    this.hasOnlyZeros = Arrays.stream(scorer.coefficients()).allMatch(value -> value == 0);
    this.scores = new double[RowChunk.MAX_ROWS * outputs];
  }

  void add(RowChunk chunk, double[] totals) {
    score(chunk);
    int plain = scorer.coefficients().length;
    ChunkRow current = new ChunkRow(chunk, scorer, scores);
    double losses = 0;
    double details = 0;
    for (int row = 0; row < chunk.rows; row++) {
      current.moveTo(row);
      losses += current.weight() * loss.apply(current);
      details += current.weight() * current.detail();
      for (int output = 0; output < outputs; output++) {
        totals[plain + output] += scores[row * outputs + output];
      }
    }
    totals[plain + outputs] += losses;
    totals[plain + outputs + 1] += details;
    int d = chunk.features;
    if (chunk.sparse || scorer.loss().shape() == Loss.Shape.ONE_SLOPE) {
      scatter(chunk, totals);
    } else if (outputs == 1) {
      VECTORS.dgemv("N", d, chunk.rows, 1, chunk.values, d, scores, 1, 1, totals, 1);
    } else {
      BLAS.getInstance()
          .dgemm(
              "N",
              "T",
              outputs,
              d,
              chunk.rows,
              1,
              scores,
              outputs,
              chunk.values,
              d,
              1,
              totals,
              outputs);
    }
  }

  /** It leaves other labels and weights in the chunk. */
  void addGrams(RowChunk chunk, CpuGram gram, int count, double[] totals) {
    score(chunk);
    int results = totals.length - RowOps.RESULTS;
    ChunkRow current = new ChunkRow(chunk, scorer, scores);
    for (int row = 0; row < chunk.rows; row++) {
      current.moveTo(row);
      totals[results] += current.weight() * loss.apply(current);
      totals[results + 1] += current.weight() * current.detail();
      chunk.labels[row] = current.detail();
    }
    for (int output = 0; output < count; output++) {
      for (int row = 0; row < chunk.rows; row++) {
        chunk.weights[row] = scores[row * outputs + output];
      }
      gram.add(chunk, totals, results / count * output);
    }
  }

  /** Writes each row's loss, detail and weight. */
  void scan(RowChunk chunk, double[] target, int at) {
    score(chunk);
    ChunkRow current = new ChunkRow(chunk, scorer, scores);
    for (int row = 0; row < chunk.rows; row++) {
      current.moveTo(row);
      target[at + 3 * row] = loss.apply(current);
      target[at + 3 * row + 1] = current.detail();
      target[at + 3 * row + 2] = current.weight();
    }
  }

  private void score(RowChunk chunk) {
    double[] coefficients = scorer.coefficients();
    int d = chunk.features;
    for (int row = 0; row < chunk.rows; row++) {
      System.arraycopy(scorer.offsets(), 0, scores, row * outputs, outputs);
    }
    if (hasOnlyZeros) {
      return;
    }
    if (chunk.sparse) {
      for (int row = 0; row < chunk.rows; row++) {
        scoreSparse(chunk, row);
      }
    } else if (outputs == 1) {
      VECTORS.dgemv("T", d, chunk.rows, 1, chunk.values, d, coefficients, 1, 1, scores, 1);
    } else {
      BLAS.getInstance()
          .dgemm(
              "N",
              "N",
              outputs,
              chunk.rows,
              d,
              1,
              coefficients,
              outputs,
              chunk.values,
              d,
              1,
              scores,
              outputs);
    }
  }

  private void scoreSparse(RowChunk chunk, int row) {
    double[] coefficients = scorer.coefficients();
    int end = chunk.starts[row + 1];
    if (outputs == 1) {
      // The general loop would take five times as long, to start and to store for each entry.
      double score = scores[row];
      for (int entry = chunk.starts[row]; entry < end; entry++) {
        score += chunk.values[entry] * coefficients[chunk.columns[entry]];
      }
      scores[row] = score;
      return;
    }
    for (int entry = chunk.starts[row]; entry < end; entry++) {
      double value = chunk.values[entry];
      int first = chunk.columns[entry] * outputs;
      for (int output = 0; output < outputs; output++) {
        scores[row * outputs + output] += value * coefficients[first + output];
      }
    }
  }

  private void scatter(RowChunk chunk, double[] totals) {
    for (int row = 0; row < chunk.rows; row++) {
      for (int output = 0; output < outputs; output++) {
        double r = scores[row * outputs + output];
        for (int entry = chunk.starts[row]; r != 0 && entry < chunk.starts[row + 1]; entry++) {
          totals[chunk.column(row, entry) * outputs + output] += r * chunk.values[entry];
        }
      }
    }
  }
}
