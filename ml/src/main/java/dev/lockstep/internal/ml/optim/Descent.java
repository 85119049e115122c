package dev.lockstep.internal.ml.optim;

import breeze.util.LazyLogger;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Progress;
import org.slf4j.helpers.NOPLogger;

/**
 * The result of minimising an objective and its penalties, as MLlib would.
 *
 * @param history the objective at the start, and after each iteration
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Descent(double[] solution, double[] history) {
  static final int CORRECTIONS = 10;

  /** Breeze's log lines for each step would slow the step. */
  static final LazyLogger QUIET = new LazyLogger(NOPLogger.NOP_LOGGER);

  /** A function of standardised coefficients, without the penalties. */
  public interface Objective<V> {
    /** Writes the gradient, and returns the value. */
    double at(V point, V gradient);
  }

  /** Returns the most heap that {@link #minimise} takes, in bytes. */
  public static double bytes(double rows, double outputs, RegressionSettings settings) {
    return HeapBudget.arrays(QuasiNewton.vectors(settings, true), rows * outputs)
        + HeapBudget.arrays(2, rows);
  }

  /** Minimises on this rank's heap, from zeros: by L-BFGS, or under an L1 penalty by OWL-QN. */
  public static Descent minimise(
      Objective<double[]> objective,
      Scaling scaling,
      RegressionSettings settings,
      Progress progress) {
    HeapVectors space = new HeapVectors(scaling, settings);
    QuasiNewton<double[]> solver =
        new QuasiNewton<>(space, objective, space.create(), settings, settings.hasL1());
    double[] history = solver.minimise(progress);
    return new Descent(solver.solution(), history);
  }

  /** Returns how many earlier steps a solver comes to hold. */
  static int corrections(RegressionSettings settings) {
    return Math.min(CORRECTIONS, settings.maxIter());
  }
}
