package dev.lockstep.internal.ml.optim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import breeze.linalg.DenseVector;
import breeze.linalg.DenseVector$;
import breeze.optimize.LBFGS;
import breeze.optimize.OWLQN;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.DoubleStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** The solver against Breeze's, which MLlib runs: the same steps, and the same end. */
class QuasiNewtonTest {
  private static final int LENGTH = 15;

  /** Sums log cosh of random linear forms, and counts its calls. */
  private static final class Smooth implements Descent.Objective<double[]> {
    private final long seed;
    private int calls;

    Smooth(long seed) {
      this.seed = seed;
    }

    @Override
    public double at(double[] point, double[] gradient) {
      calls++;
      Random random = new Random(seed);
      Arrays.fill(gradient, 0);
      double value = 0;
      for (int term = 0; term < 2 * LENGTH; term++) {
        double[] slopes = random.doubles(LENGTH, -1, 1).toArray();
        double form = 3 * random.nextGaussian();
        for (int i = 0; i < LENGTH; i++) {
          form += slopes[i] * point[i];
        }
        value += Math.log(Math.cosh(form));
        for (int i = 0; i < LENGTH; i++) {
          gradient[i] += Math.tanh(form) * slopes[i];
        }
      }
      return value;
    }
  }

  /** The ends are maxIter, a small gradient, and values that have stopped changing. */
  @ParameterizedTest
  @CsvSource({
    "1,0,false,0,0",
    "2,0,false,25,0",
    "3,0,false,100,1e-5",
    "4,0,true,25,0",
    "5,1.5,true,14,0",
    "6,0.5,true,100,1e-4",
    "7,1,true,100,1e-2",
    "8,100,true,100,1e-6"
  })
  void takesBreezesStepsWithNoMoreEvaluations(
      long seed, double l1, boolean orthantWise, int maxIter, double tol) {
    RegressionSettings settings = new RegressionSettings(false, true, l1, 1, maxIter, tol);
    Smooth ours = new Smooth(seed);
    Smooth theirs = new Smooth(seed);

    assertSame(descend(ours, settings, orthantWise), byBreeze(theirs, settings, orthantWise));
    assertThat(ours.calls).isLessThanOrEqualTo(theirs.calls);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void givesUpLikeBreezeWhenNoStepHelps(boolean orthantWise) {
    RegressionSettings settings = new RegressionSettings(false, true, 0, 0, 10, 0);
    Descent.Objective<double[]> misleading =
        (point, gradient) -> {
          Arrays.fill(gradient, 1);
          return 1 + Arrays.stream(point).map(Math::abs).sum();
        };
    Descent ours = descend(misleading, settings, orthantWise);

    assertSame(ours, byBreeze(misleading, settings, orthantWise));
    assertThat(ours.history()).containsExactly(1, 1, 1);
  }

  private static void assertSame(Descent actual, Descent expected) {
    assertThat(actual.history()).containsExactly(expected.history(), within(1e-8));
    assertThat(actual.solution()).containsExactly(expected.solution(), within(1e-7));
  }

  private static Descent descend(
      Descent.Objective<double[]> objective, RegressionSettings settings, boolean orthantWise) {
    HeapVectors space =
        new HeapVectors(
            new Scaling(1, false, new double[LENGTH], new double[LENGTH], 0, 1), settings);
    var solver = new QuasiNewton<>(space, objective, space.create(), settings, orthantWise);
    double[] history = solver.minimise((iteration, maxIter, loss) -> {});
    return new Descent(solver.solution(), history);
  }

  private static Descent byBreeze(
      Descent.Objective<double[]> objective, RegressionSettings settings, boolean orthantWise) {
    var space = DenseVector$.MODULE$.space_Double();
    LBFGS<DenseVector<Object>> solver =
        orthantWise
            ? new OWLQN<Object, DenseVector<Object>>(
                settings.maxIter(), 10, settings.regParam(), settings.tol(), space)
            : new LBFGS<>(settings.maxIter(), 10, settings.tol(), space);
    BreezeFunction<DenseVector<Object>> function =
        new BreezeFunction<>(
            point -> {
              double[] gradient = new double[LENGTH];
              double value = objective.at((double[]) point.data(), gradient);
              return new Tuple2<>(value, DenseVector$.MODULE$.apply$mDc$sp(gradient));
            });
    var states =
        solver.iterations(
            function.cached(space.copy()), DenseVector$.MODULE$.apply$mDc$sp(new double[LENGTH]));
    DoubleStream.Builder history = DoubleStream.builder();
    double[] solution = {};
    while (states.hasNext()) {
      var state = states.next();
      history.add(state.adjustedValue());
      solution = (double[]) state.x().data();
    }
    return new Descent(solution, history.build().toArray());
  }
}
