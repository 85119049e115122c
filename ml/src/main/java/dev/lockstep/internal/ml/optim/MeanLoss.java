package dev.lockstep.internal.ml.optim;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Matrix;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A linear model's mean loss over all rows, and its minimisation. Every rank runs the solver and
 * takes the same steps, so a pass over the rows needs one allreduce and no other call.
 */
public record MeanLoss(
    FitContext context, Loss loss, Scaling scaling, RegressionSettings settings) {
  /**
   * From this many coefficients on, the solver's vectors lie on the device. A GPU takes over a
   * second to compile their expressions, which a smaller model's first fit may not win back.
   */
  static final int MIN_ON_DEVICE = 1 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(MeanLoss.class);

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
    // The moments and the deviations, a scorer and the sums, and the solver or its start and end.
    double solver =
        isWide(d * outputs)
            ? HeapBudget.arrays(2, length)
            : Descent.bytes(d + 1, outputs, settings);
    double rank = given + HeapBudget.arrays(4, d) + HeapBudget.arrays(2, length) + solver;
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

  private static boolean isWide(double coefficients) {
    return coefficients >= MIN_ON_DEVICE;
  }

  private Optional<Descent> minimise(double[] start, boolean orthantWise) {
    if (isWide(scaling.coefficients())) {
      String shortage = "Another rank's device is full.";
      try (DeviceReals memory = new DeviceReals(context.comm().device())) {
        QuasiNewton<Matrix> solver = null;
        try {
          solver = onDevice(memory, start, orthantWise);
        } catch (OutOfDeviceMemoryException e) {
          shortage = requireNonNull(e.getMessage());
        }
        // The heap's sums have another order, so all ranks must take the same way.
        if (context.sum(solver == null ? 1 : 0)[0] == 0) {
          return run(requireNonNull(solver));
        }
      }
      reserveHeap(shortage);
    }
    return run(
        new QuasiNewton<>(
            new HeapVectors(scaling, settings), this::at, start, settings, orthantWise));
  }

  /** Takes all the device memory that the solver and its passes will need. */
  private QuasiNewton<Matrix> onDevice(DeviceReals memory, double[] start, boolean orthantWise) {
    Matrix point = memory.column(start);
    DeviceObjective objective = new DeviceObjective(context, loss, scaling, memory);
    QuasiNewton<Matrix> solver =
        new QuasiNewton<>(
            new DeviceVectors(memory, scaling, settings), objective, point, settings, orthantWise);
    objective.prepare(point);
    return solver;
  }

  /** A refusal is one of device memory, so that the driver frees other fits' rows and retries. */
  private void reserveHeap(String shortage) {
    try {
      // The start becomes one of the solver's vectors, and the end is another.
      context
          .memory()
          .reserveHeap(
              Descent.bytes(scaling.rows(), scaling.outputs(), settings)
                  - HeapBudget.arrays(2, scaling.length()));
    } catch (IllegalArgumentException refusal) {
      throw new OutOfDeviceMemoryException(
          "The solver fits neither on the device nor on the heap. %s %s"
              .formatted(shortage, refusal.getMessage()));
    }
    LOG.warn("The solver runs on the heap, which is slower. {}", shortage);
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
