package dev.lockstep.internal.ml.optim;

import breeze.optimize.BacktrackingLineSearch;
import breeze.optimize.FirstOrderException;
import breeze.optimize.StrongWolfeLineSearch;
import breeze.util.LazyLogger;
import dev.lockstep.internal.ml.train.Progress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.stream.DoubleStream;
import scala.Tuple2;

/**
 * L-BFGS (Nocedal, 1980) and its orthant-wise form for an L1 penalty, OWL-QN (Andrew and Gao,
 * 2007), on vectors that may lie on a device. Not thread safe.
 *
 * <p>It takes the steps of Breeze's classes as MLlib sets them up, and calls their line searches.
 * The classes themselves do not suit a device: they leave each step's vectors to the garbage
 * collector, and OWL-QN calls a closure for each element.
 */
final class QuasiNewton<V> {
  /** The objective has converged once it has hardly changed over this many iterations. */
  private static final int RECENT_VALUES = 20;

  private static final double MIN_GRADIENT = 1e-8;
  private static final double MIN_STEP = 1e-10;

  private static final StrongWolfeLineSearch WOLFE =
      new StrongWolfeLineSearch(10, 10) {
        @Override
        public LazyLogger logger() {
          return Descent.QUIET;
        }
      };

  private final VectorSpace<V> space;
  private final Descent.Objective<V> objective;
  private final RegressionSettings settings;
  private final boolean orthantWise;
  private final V direction;

  /** The newest first. Only the first {@link #known} are in use. */
  private final List<Correction> corrections = new ArrayList<>();

  private int known;
  private Point current;
  private Point trial;

  /** The size of the step from the current point to the trial, or NaN if there is none yet. */
  private double trialStep;

  /** A point, and the objective there. What is "adjusted" includes the L1 penalty. */
  private final class Point {
    final V x;
    final V gradient = space.create();
    final V adjustedGradient = orthantWise ? space.create() : gradient;
    double value;
    double adjustedValue;

    Point(V x) {
      this.x = x;
    }

    void evaluate() {
      value = objective.at(x, gradient);
      value += settings.hasL2() ? space.addL2(x, gradient) : 0;
      adjustedValue = value + (orthantWise ? space.addL1(adjustedGradient, x, gradient) : 0);
    }
  }

  /** An earlier step, the change of the gradient over it, and the dot product of the two. */
  private final class Correction {
    final V step = space.create();
    final V change = space.create();
    double curvature;
  }

  /** Makes all of its vectors. It takes over {@code start}. */
  QuasiNewton(
      VectorSpace<V> space,
      Descent.Objective<V> objective,
      V start,
      RegressionSettings settings,
      boolean orthantWise) {
    this.space = space;
    this.objective = objective;
    this.settings = settings;
    this.orthantWise = orthantWise;
    this.direction = space.create();
    this.current = new Point(start);
    this.trial = new Point(space.create());
    while (corrections.size() < Descent.corrections(settings)) {
      corrections.add(new Correction());
    }
  }

  /** Returns how many vectors it makes: a direction, two points and the corrections. */
  static int vectors(RegressionSettings settings, boolean orthantWise) {
    return 1 + 2 * (orthantWise ? 3 : 2) + 2 * Descent.corrections(settings);
  }

  /** Returns the objective at the start, and after each iteration. */
  double[] minimise(Progress progress) {
    current.evaluate();
    double tolerance = settings.tol() * Math.abs(current.adjustedValue);
    DoubleStream.Builder history = DoubleStream.builder();
    Deque<Double> recent = new ArrayDeque<>(List.of(Double.POSITIVE_INFINITY));
    for (int iteration = 0, failures = 0; ; ) {
      history.add(current.adjustedValue);
      progress.reached(iteration, settings.maxIter(), current.adjustedValue);
      if (iteration >= settings.maxIter()
          || failures == 2
          || Math.abs(current.adjustedValue - Collections.max(recent)) <= tolerance
          || norm(current.adjustedGradient)
              <= Math.max(settings.tol() * Math.abs(current.adjustedValue), MIN_GRADIENT)) {
        return history.build().toArray();
      }
      try {
        chooseDirection();
        moveBy(search(iteration == 0));
        iteration++;
        failures = 0;
        recent.addLast(current.adjustedValue);
        if (recent.size() > RECENT_VALUES) {
          recent.removeFirst();
        }
      } catch (FirstOrderException noStep) {
        // It tries once more, along the gradient.
        failures++;
        known = 0;
      }
    }
  }

  double[] solution() {
    return space.toArray(current.x);
  }

  /** The two-loop recursion, on the negated gradient. */
  private void chooseDirection() {
    space.scale(direction, -1, current.adjustedGradient);
    double[] shares = new double[known];
    for (int i = 0; i < known; i++) {
      Correction correction = corrections.get(i);
      shares[i] = space.dot(correction.step, direction) / correction.curvature;
      if (Double.isNaN(shares[i]) || corrections.get(0).curvature < 0) {
        throw new FirstOrderException("The corrections give no direction.");
      }
      space.add(direction, direction, -shares[i], correction.change);
    }
    if (known > 0) {
      Correction newest = corrections.get(0);
      space.scale(direction, newest.curvature / space.dot(newest.change, newest.change), direction);
    }
    for (int i = known - 1; i >= 0; i--) {
      Correction correction = corrections.get(i);
      double share = space.dot(correction.change, direction) / correction.curvature;
      space.add(direction, direction, shares[i] - share, correction.step);
    }
    if (orthantWise) {
      space.keepDescending(direction, current.adjustedGradient);
    }
    trialStep = Double.NaN;
  }

  /** Returns the size of the step to take along the direction. */
  private double search(boolean first) {
    BreezeFunction<Object> line =
        new BreezeFunction<>(
            size -> {
              Point point = at((Double) size);
              return new Tuple2<>(
                  point.adjustedValue, space.dot(point.adjustedGradient, direction));
            });
    if (orthantWise) {
      // Breeze's defaults, which Java has to spell out.
      return new BacktrackingLineSearch(
              current.value, 20, first ? 0.1 : 0.5, 2.1, 1e-4, 0.9, 1e-10, 1e10, true, true)
          .minimize(line, first ? 0.5 / norm(current.gradient) : 1);
    }
    double size = WOLFE.minimize(line, first ? 1 / norm(direction) : 1);
    if (size * norm(current.gradient) < MIN_STEP) {
      throw new FirstOrderException("The step is too small.");
    }
    return size;
  }

  /** Returns the point after a step of this size. Only a new one takes a pass over the rows. */
  private Point at(double size) {
    if (size == 0) {
      return current;
    }
    if (size != trialStep) {
      if (orthantWise) {
        space.stepInOrthant(trial.x, current.x, size, direction, current.adjustedGradient);
      } else {
        space.add(trial.x, current.x, size, direction);
      }
      trial.evaluate();
      trialStep = size;
    }
    return trial;
  }

  private void moveBy(double size) {
    Point next = at(size);
    Collections.rotate(corrections, 1);
    known = Math.min(known + 1, corrections.size());
    Correction newest = corrections.get(0);
    space.add(newest.step, next.x, -1, current.x);
    space.add(newest.change, next.gradient, -1, current.gradient);
    newest.curvature = space.dot(newest.step, newest.change);
    if (next == trial) {
      trial = current;
      current = next;
    }
  }

  private double norm(V vector) {
    return Math.sqrt(space.dot(vector, vector));
  }
}
