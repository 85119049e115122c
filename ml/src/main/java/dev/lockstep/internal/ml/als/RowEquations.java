package dev.lockstep.internal.ml.als;

import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.spark.shim.mllib.recommend.NonnegativeSolver;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One row's normal equations on a core, as MLlib sets them up. Each line of the matrix is an array
 * of its own, since the JIT vectorises a loop only if all its arrays have the same index. Not
 * thread safe.
 */
final class RowEquations {
  /** Ratings are added this many at a time, which saves loads and stores of the matrix. */
  private static final int GROUP = 4;

  private final AlsSettings settings;
  private final int rank;
  private final double[] common;

  /** The upper triangle, with the right-hand side as one more column. */
  private final double[][] lines;

  private final double[][] waiting;
  private final double[] confidences = new double[GROUP];
  private final double[] moment;
  private final @Nullable NonnegativeSolver nonnegative;
  private int waitingCount;
  private int penalised;

  /** {@code common} is the square that every row starts from. */
  RowEquations(AlsSettings settings, double[] common) {
    this.settings = settings;
    this.rank = settings.rank();
    this.common = common;
    this.lines = new double[rank][rank + 1];
    this.waiting = new double[GROUP][rank];
    this.moment = new double[rank];
    this.nonnegative = settings.nonnegative() ? new NonnegativeSolver(rank) : null;
  }

  /** Returns the heap that one takes. */
  static double bytes(int rank) {
    return HeapBudget.arrays(2, (rank + 4.0) * (rank + 4.0));
  }

  void clear() {
    for (int i = 0; i < rank; i++) {
      System.arraycopy(common, i * rank, lines[i], 0, rank);
    }
    Arrays.fill(moment, 0);
    penalised = 0;
  }

  void add(float[] factors, float rating) {
    double confidence = settings.implicit() ? settings.alpha() * Math.abs(rating) : 1;
    double label = !settings.implicit() ? rating : rating > 0 ? 1 + confidence : 0;
    penalised += !settings.implicit() || rating > 0 ? 1 : 0;
    double[] own = waiting[waitingCount];
    for (int j = 0; j < rank; j++) {
      own[j] = factors[j];
    }
    for (int j = 0; j < rank; j++) {
      moment[j] += label * own[j];
    }
    confidences[waitingCount++] = confidence;
    if (waitingCount == GROUP) {
      addWaiting();
    }
  }

  /** Returns false if the equations are singular. */
  boolean solve(float[] factors) {
    addWaiting();
    for (int i = 0; i < rank; i++) {
      lines[i][i] += settings.regParam() * penalised;
      lines[i][rank] = moment[i];
    }
    double[] solution = nonnegative == null ? cholesky() : nonnegative.solve(square(), moment);
    for (int j = 0; solution != null && j < rank; j++) {
      factors[j] = (float) solution[j];
    }
    return solution != null;
  }

  private void addWaiting() {
    Arrays.fill(confidences, waitingCount, GROUP, 0);
    for (int i = 0; waitingCount > 0 && i < rank; i++) {
      addProducts(lines[i], i);
    }
    waitingCount = 0;
  }

  private void addProducts(double[] line, int i) {
    double[] w = waiting[0];
    double[] x = waiting[1];
    double[] y = waiting[2];
    double[] z = waiting[3];
    double a = confidences[0] * w[i];
    double b = confidences[1] * x[i];
    double c = confidences[2] * y[i];
    double d = confidences[3] * z[i];
    for (int j = i; j < w.length; j++) {
      line[j] += a * w[j] + b * x[j] + (c * y[j] + d * z[j]);
    }
  }

  /** It is the form without square roots, which has the same pivots. */
  private double @Nullable [] cholesky() {
    for (int p = 0; p < rank; p++) {
      double[] pivot = lines[p];
      if (!(pivot[p] > 0)) {
        return null;
      }
      for (int i = p + 1; i < rank; i++) {
        subtract(lines[i], pivot, pivot[i] / pivot[p], i);
      }
    }
    for (int i = rank - 1; i >= 0; i--) {
      double rest = lines[i][rank];
      for (int j = i + 1; j < rank; j++) {
        rest -= lines[i][j] * moment[j];
      }
      moment[i] = rest / lines[i][i];
    }
    return moment;
  }

  private static void subtract(double[] line, double[] pivot, double times, int from) {
    for (int j = from; j < line.length; j++) {
      line[j] -= times * pivot[j];
    }
  }

  private double[] square() {
    double[] square = new double[rank * rank];
    for (int i = 0; i < rank; i++) {
      for (int j = i; j < rank; j++) {
        square[i * rank + j] = square[j * rank + i] = lines[i][j];
      }
    }
    return square;
  }
}
