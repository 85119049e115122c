package dev.lockstep.internal.ml.optim;

import breeze.linalg.DenseVector;
import breeze.linalg.DenseVector$;
import breeze.optimize.CachedDiffFunction;
import breeze.optimize.LBFGSB;
import breeze.util.LazyLogger;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.PassCoordinator;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import scala.Tuple2;

/**
 * A linear model's mean loss over all rows, and its minimisation within bounds by Breeze's
 * L-BFGS-B. That calls LAPACK, so it runs on rank 0 alone.
 */
public record BoundedLoss(
    FitContext context, Loss loss, Scaling scaling, RegressionSettings settings) {

  /** Breeze's default for both phases of the line search. */
  private static final int MAX_SEARCH_STEPS = 64;

  /** Breeze holds the corrections of two states, each twice, and a copy while it makes the next. */
  private static final int VECTORS_PER_CORRECTION = 10;

  /** The points, gradients and bounds, and the boxed elements that Breeze sorts. */
  private static final int WORKING_VECTORS = 40;

  /** The bounds of each element of a point, and a point within them. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Box(double[] lower, double[] upper, double[] start) {}

  /** As {@link MeanLoss#footprint}. */
  public static Footprint footprint(
      String what, String fix, double d, double outputs, double given) {
    double length = (d + 1) * outputs + RowOps.RESULTS;
    // The moments and the deviations; a message and its copy, a scorer and the sums.
    double shared = given + HeapBudget.arrays(4, d) + HeapBudget.arrays(4, length);
    double result = HeapBudget.arrays(1, length);
    return new Footprint(
        what,
        fix,
        2 * Descent.CORRECTIONS * length,
        length,
        outputs,
        shared
            + HeapBudget.arrays(VECTORS_PER_CORRECTION, Descent.CORRECTIONS * length)
            + HeapBudget.arrays(WORKING_VECTORS, length),
        shared,
        result,
        given + 2 * result);
  }

  /** Minimises it, and returns the result on rank 0. Only that rank asks for the box. */
  public Optional<Descent> minimise(Supplier<Box> box) {
    return minimise(scaling.length(), box);
  }

  /**
   * The same, where a point ends with one more element. That is the first parameter of the loss,
   * whose detail must be its derivative by it.
   *
   * @param constants the other parameters
   */
  public Optional<Descent> minimiseWithParameter(Supplier<Box> box, double... constants) {
    return minimise(scaling.length() + 1, box, constants);
  }

  private Optional<Descent> minimise(int length, Supplier<Box> box, double... constants) {
    PassCoordinator.Pass pass =
        new PassCoordinator.Pass(
            length,
            scaling.coefficients() + scaling.outputs() + RowOps.RESULTS,
            (point, sums) -> context.local().accumulate(scorer(point, constants), sums));
    return PassCoordinator.solve(
        context.comm(),
        List.of(pass),
        coordinator ->
            descend((point, gradient) -> at(coordinator.sum(pass, point), gradient), box.get()));
  }

  private Scorer scorer(double[] point, double[] constants) {
    DoubleStream fitted = Arrays.stream(point, scaling.length(), point.length);
    return scaling.scorer(
        loss, point, DoubleStream.concat(fitted, Arrays.stream(constants)).toArray());
  }

  private double at(double[] sums, double[] gradient) {
    double weight = context.stats().weight();
    Arrays.fill(gradient, scaling.length(), gradient.length, sums[sums.length - 1] / weight);
    return scaling.meanLoss(sums, weight, gradient);
  }

  private Descent descend(Descent.Objective<double[]> objective, Box box) {
    LBFGSB optimiser =
        new LBFGSB(
            vector(box.lower),
            vector(box.upper),
            settings.maxIter(),
            Descent.CORRECTIONS,
            settings.tol(),
            MAX_SEARCH_STEPS,
            MAX_SEARCH_STEPS) {
          @Override
          public LazyLogger logger() {
            return Descent.QUIET;
          }
        };
    HeapVectors penalties = new HeapVectors(scaling, settings);
    BreezeFunction<DenseVector<Object>> penalised =
        new BreezeFunction<>(
            point -> {
              double[] gradient = new double[box.start.length];
              double value = objective.at(array(point), gradient);
              value += settings.hasL2() ? penalties.addL2(array(point), gradient) : 0;
              return new Tuple2<>(value, vector(gradient));
            });
    var states =
        optimiser.iterations(
            new CachedDiffFunction<>(penalised, DenseVector$.MODULE$.space_Double().copy()),
            vector(box.start));
    DoubleStream.Builder history = DoubleStream.builder();
    double[] solution = box.start;
    while (states.hasNext()) {
      var state = states.next();
      history.add(state.adjustedValue());
      context.progress().reached(state.iter(), settings.maxIter(), state.adjustedValue());
      solution = array(state.x());
    }
    return new Descent(solution, history.build().toArray());
  }

  private static DenseVector<Object> vector(double[] values) {
    return DenseVector$.MODULE$.apply$mDc$sp(values);
  }

  /** Breeze makes a whole new vector for each point, so this needs no copy. */
  private static double[] array(DenseVector<Object> vector) {
    return (double[]) vector.data();
  }
}
