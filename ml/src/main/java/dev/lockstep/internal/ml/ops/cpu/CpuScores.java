package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.blas.JavaBLAS;

/** One thread's part of {@link RowOps#accumulate} and {@link RowOps#scan}. */
final class CpuScores {
  private static final BLAS VECTORS = JavaBLAS.getInstance();

  private final Scorer scorer;
  private final int outputs;
  private final CompiledLoss loss;

  /** By row, its scores and then its weighted slopes. */
  private final double[] scores;

  CpuScores(Scorer scorer) {
    this.scorer = scorer;
    this.outputs = scorer.outputs();
    this.loss = CompiledLoss.of(scorer.loss());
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
      for (int entry = chunk.starts[row]; chunk.sparse && entry < chunk.starts[row + 1]; entry++) {
        for (int output = 0; output < outputs; output++) {
          scores[row * outputs + output] +=
              chunk.values[entry] * coefficients[chunk.columns[entry] * outputs + output];
        }
      }
    }
    if (!chunk.sparse && outputs == 1) {
      VECTORS.dgemv("T", d, chunk.rows, 1, chunk.values, d, coefficients, 1, 1, scores, 1);
    } else if (!chunk.sparse) {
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
