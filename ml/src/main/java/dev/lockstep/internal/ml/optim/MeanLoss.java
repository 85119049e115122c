package dev.lockstep.internal.ml.optim;

import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.util.Optional;

/**
 * A linear model's mean loss over all rows, and its minimisation. Every rank runs the solver and
 * takes the same steps, so a pass over the rows needs one allreduce and no other call.
 */
public record MeanLoss(
    FitContext context, Loss loss, Scaling scaling, RegressionSettings settings) {

  /**
   * Returns the memory that minimising it takes, with the moments that come first.
   *
   * @param given the bytes of what the driver sends with each task
   */
  public static Footprint footprint(
      String what,
      String fix,
      double d,
      double outputs,
      RegressionSettings settings,
      double given) {
    double length = (d + 1) * outputs + RowOps.RESULTS;
    // The moments and the deviations, a scorer and the sums, and the solver.
    double rank =
        given
            + HeapBudget.arrays(4, d)
            + HeapBudget.arrays(2, length)
            + Descent.bytes(d + 1, outputs, settings);
    double result = HeapBudget.arrays(1, length);
    return new Footprint(
        what,
        fix,
        Math.max(length, RowOps.MOMENTS * d),
        length,
        outputs,
        rank,
        rank,
        result,
        given + 2 * result);
  }

  /**
   * Minimises it by L-BFGS, or under an L1 penalty by OWL-QN. Only rank 0 gets the result.
   *
   * @param start with the same bits on every rank. It is overwritten.
   */
  public Optional<Descent> minimise(double[] start) {
    return minimise(start, settings.hasL1());
  }

  /** The same by OWL-QN, whose line search also copes with a loss that has corners. */
  public Optional<Descent> minimiseByOwlqn(double[] start) {
    return minimise(start, true);
  }

  private Optional<Descent> minimise(double[] start, boolean orthantWise) {
    return run(
        new QuasiNewton<>(
            new HeapVectors(scaling, settings), this::at, start, settings, orthantWise));
  }

  private Optional<Descent> run(QuasiNewton<?> solver) {
    double[] history = solver.minimise(context.progress());
    return context.comm().rank() == 0
        ? Optional.of(new Descent(solver.solution(), history))
        : Optional.empty();
  }

  private double at(double[] point, double[] gradient) {
    double[] sums = context.accumulate(scaling.scorer(loss, point));
    return scaling.meanLoss(sums, context.stats().weight(), gradient);
  }
}
