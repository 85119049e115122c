package dev.lockstep.internal.ml.optim;

import breeze.linalg.DenseVector;
import breeze.linalg.DenseVector$;
import breeze.optimize.CachedDiffFunction;
import breeze.optimize.DiffFunction;
import breeze.optimize.LBFGS;
import breeze.optimize.OWLQN;
import breeze.util.LazyLogger;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Progress;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import org.slf4j.helpers.NOPLogger;
import scala.Function1;
import scala.Tuple2;

/**
 * The result of minimising with Breeze's L-BFGS, or with its OWL-QN under an L1 penalty, both set
 * up as in MLlib. Only rank 0 runs it.
 *
 * @param history the objective at the start, and after each iteration
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Descent(double[] solution, double[] history) {
  private static final int CORRECTIONS = 10;

  /**
   * The vectors that are alive beside the corrections: the points and gradients of two states, the
   * direction, the cached evaluation, and those of the line search.
   */
  private static final int WORKING_VECTORS = 14;

  /** Breeze's log lines for each step would slow the step. */
  private static final LazyLogger QUIET = new LazyLogger(NOPLogger.NOP_LOGGER);

  /** A smooth function of standardised coefficients. */
  public interface Objective {
    /** Writes the gradient, and returns the value. */
    double at(double[] point, double[] gradient);
  }

  /** Returns the most heap that it takes, in bytes. */
  public static double bytes(double features, double length, RegressionSettings settings) {
    return HeapBudget.arrays(
            2 * Math.min(CORRECTIONS, settings.maxIter()) + WORKING_VECTORS, length)
        + HeapBudget.arrays(settings.hasL1() ? 2 : 1, features);
  }

  /**
   * Adds the penalties, and minimises.
   *
   * @param start {@code outputs} coefficients for each feature, and then any that go unpenalised
   */
  public static Descent minimise(
      Objective objective,
      double[] start,
      double[] deviations,
      int outputs,
      RegressionSettings settings,
      Progress progress) {
    double[] l2 = Arrays.stream(deviations).map(settings::l2).toArray();
    var space = DenseVector$.MODULE$.space_Double();
    LBFGS<DenseVector<Object>> optimiser =
        settings.hasL1()
            ? new OWLQN<Object, DenseVector<Object>>(
                settings.maxIter(),
                CORRECTIONS,
                l1(deviations, outputs, settings),
                settings.tol(),
                space) {
              @Override
              public LazyLogger logger() {
                return QUIET;
              }
            }
            : new LBFGS<DenseVector<Object>>(
                settings.maxIter(), CORRECTIONS, settings.tol(), space) {
              @Override
              public LazyLogger logger() {
                return QUIET;
              }
            };
    DiffFunction<DenseVector<Object>> function =
        new CachedDiffFunction<>(
            new BreezeFunction<DenseVector<Object>>(
                at -> penalised(objective, l2, outputs, array(at))),
            space.copy());
    var states = optimiser.iterations(function, vector(start));
    DoubleStream.Builder history = DoubleStream.builder();
    double[] solution = start;
    while (states.hasNext()) {
      var state = states.next();
      history.add(state.adjustedValue());
      progress.reached(state.iter(), settings.maxIter(), state.adjustedValue());
      solution = array(state.x());
    }
    return new Descent(solution, history.build().toArray());
  }

  /** A constant feature gets no coefficient. */
  public static double inverse(double deviation) {
    return deviation == 0 ? 0 : 1 / deviation;
  }

  private static Function1<Object, Object> l1(
      double[] deviations, int outputs, RegressionSettings settings) {
    double[] weights = Arrays.stream(deviations).map(settings::l1).toArray();
    return index -> {
      int feature = (Integer) index / outputs;
      return feature < weights.length ? weights[feature] : 0.0;
    };
  }

  private static Tuple2<Object, DenseVector<Object>> penalised(
      Objective objective, double[] l2, int outputs, double[] point) {
    double[] gradient = new double[point.length];
    double value = objective.at(point, gradient);
    double penalty = 0;
    for (int j = 0, i = 0; j < l2.length; j++) {
      for (int c = 0; c < outputs; c++, i++) {
        gradient[i] += l2[j] * point[i];
        penalty += l2[j] * point[i] * point[i];
      }
    }
    return new Tuple2<>(value + penalty / 2, vector(gradient));
  }

  private static DenseVector<Object> vector(double[] values) {
    return DenseVector$.MODULE$.apply$mDc$sp(values);
  }

  /** Breeze's optimisers make a whole new vector for each point, so this needs no copy. */
  private static double[] array(DenseVector<Object> vector) {
    return (double[]) vector.data();
  }
}
