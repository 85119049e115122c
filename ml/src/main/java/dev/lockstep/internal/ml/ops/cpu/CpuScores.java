package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.ops.LossType;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.util.Arrays;

/** One thread's part of {@link RowOps#accumulate} and {@link RowOps#scan}. */
final class CpuScores {
  private static final BLAS VECTORS = JavaBLAS.getInstance();

  private final Scorer scorer;
  private final int outputs;

  /** By row, its scores and then its r. */
  private final double[] scores;

  // A scan's results for the last row that went through applyLoss.
  private double value;
  private double detail;

  CpuScores(Scorer scorer) {
    this.scorer = scorer;
    this.outputs = scorer.outputs();
    this.scores = new double[RowChunk.MAX_ROWS * outputs];
  }

  void add(RowChunk chunk, double[] totals) {
    score(chunk);
    int plain = scorer.coefficients().length;
    double loss = 0;
    for (int row = 0; row < chunk.rows; row++) {
      loss += applyLoss(chunk, row);
      for (int output = 0; output < outputs; output++) {
        totals[plain + output] += scores[row * outputs + output];
      }
    }
    totals[plain + outputs] += loss;
    int d = chunk.features;
    if (chunk.sparse || scorer.loss().picksCentre()) {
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

  /** Writes each row's value, detail and weight. */
  void scan(RowChunk chunk, double[] target, int at) {
    score(chunk);
    for (int row = 0; row < chunk.rows; row++) {
      double unused = applyLoss(chunk, row);
      target[at + 3 * row] = value;
      target[at + 3 * row + 1] = detail;
      target[at + 3 * row + 2] = chunk.weights[row];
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

  /** Turns a row's scores into its r, and returns its loss. */
  private double applyLoss(RowChunk chunk, int row) {
    int at = row * outputs;
    double weight = chunk.weights[row];
    double label = chunk.labels[row];
    double loss =
        switch (scorer.loss()) {
          case SQUARED -> squared(at, label);
          case PROJECTION -> squared(at, 0);
          case LOGISTIC -> logistic(at, label);
          case SOFTMAX -> softmax(at, (int) label);
          case NEAREST, NEAREST_COSINE -> nearest(chunk, row);
        };
    for (int i = at; i < at + outputs; i++) {
      scores[i] *= weight;
    }
    return weight * loss;
  }

  private double squared(int at, double label) {
    value = scores[at] - label;
    detail = label;
    scores[at] = value;
    return value * value / 2;
  }

  private double logistic(int at, double label) {
    double margin = scores[at];
    double small = Math.exp(-Math.abs(margin));
    scores[at] = (margin >= 0 ? 1 : small) / (1 + small) - label;
    return Math.max(margin, 0) - label * margin + Math.log1p(small);
  }

  private double softmax(int at, int label) {
    double top = scores[at];
    for (int i = at; i < at + outputs; i++) {
      top = Math.max(top, scores[i]);
    }
    double own = scores[at + label] - top;
    double sum = 0;
    for (int i = at; i < at + outputs; i++) {
      scores[i] = Math.exp(scores[i] - top);
      sum += scores[i];
    }
    for (int i = at; i < at + outputs; i++) {
      scores[i] /= sum;
    }
    scores[at + label]--;
    return Math.log(sum) - own;
  }

  private double nearest(RowChunk chunk, int row) {
    int at = row * outputs;
    int best = 0;
    for (int centre = 1; centre < outputs; centre++) {
      best = scores[at + centre] < scores[at + best] ? centre : best;
    }
    double r = 1;
    if (scorer.loss() == LossType.NEAREST) {
      value = distance(chunk, row, best);
    } else {
      int from = chunk.starts[row];
      r /=
          Math.sqrt(
              VECTORS.ddot(
                  chunk.starts[row + 1] - from, chunk.values, from, 1, chunk.values, from, 1));
      value = Math.max(0, 1 + scores[at + best] * r);
    }
    detail = best;
    Arrays.fill(scores, at, at + outputs, 0);
    scores[at + best] = r;
    return value;
  }

  /** From the differences, since the score has lost the digits of a short distance. */
  private double distance(RowChunk chunk, int row, int centre) {
    double[] centres = scorer.centres();
    double apart = 0;
    double covered = 0;
    for (int entry = chunk.starts[row]; entry < chunk.starts[row + 1]; entry++) {
      double coordinate = centres[centre * chunk.features + chunk.column(row, entry)];
      double away = chunk.values[entry] - coordinate;
      apart += away * away;
      covered += coordinate * coordinate;
    }
    return chunk.sparse
        ? apart + Math.max(0, centres[outputs * chunk.features + centre] - covered)
        : apart;
  }
}
