package dev.lockstep.internal.ml.optim;

import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.PassCoordinator;
import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;

/**
 * A solver of penalised least squares over some columns of the rows (1, x, y) less a shift.
 *
 * <p>The Cholesky factor of a Gram matrix is the R of the rows' QR, but loses twice the digits. So
 * while that matrix is ill-conditioned, the rows are divided by the R so far, and their new Gram
 * matrix gives the next factor of R. That is the shifted CholeskyQR3 of Fukaya and others (2020),
 * which is as accurate as Householder's QR and takes one reduce a pass. Only rank 0 runs it.
 */
public final class DistributedQr {
  /** Below this condition number, one Gram matrix gives ten digits. */
  private static final double WELL_CONDITIONED = 1e5;

  /** Once there is a second pass, it goes on until the normal equations lose next to nothing. */
  private static final double ORTHOGONAL = 1e2;

  /** Above this, a Gram matrix's rounding hides its smallest direction. */
  private static final double SINGULAR = 1e12;

  /** For each column, a shift that lifts a unit diagonal clear of the Gram matrix's rounding. */
  private static final double LIFT = 1e-13;

  private static final int MAX_PASSES = 4;

  /** The most matrices that it holds at once, with the first Gram matrix. */
  public static final int SQUARES = 4;

  private final PassCoordinator coordinator;
  private final Passes passes;
  private final double[] shift;
  private final int[] places;
  private final double[] ridge;

  /** The columns' coefficients, and the R whose R'R is their penalised Gram matrix. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Solution(double[] coefficients, SquareMatrix r) {}

  /**
   * The sums that it needs of each rank.
   *
   * @param projection see {@link FitContext#projection}
   * @param gram of the rows divided by a factor
   */
  public record Passes(PassCoordinator.Pass projection, PassCoordinator.Pass gram) {
    public static Passes over(FitContext context, double[] shift) {
      return new Passes(
          context.projection(),
          new PassCoordinator.Pass(
              shift.length * shift.length,
              shift.length * shift.length,
              (factor, sums) -> context.local().gram(shift, factor, sums)));
    }
  }

  /** {@code ridge} goes on the diagonal, by place. */
  public DistributedQr(
      PassCoordinator coordinator, Passes passes, double[] shift, int[] places, double[] ridge) {
    this.coordinator = coordinator;
    this.passes = passes;
    this.shift = shift;
    this.places = places;
    this.ridge = ridge;
  }

  /** Starts from the rows' Gram matrix. Returns nothing if the columns depend on each other. */
  public Optional<Solution> solve(SquareMatrix first) {
    int n = places.length;
    double[] lengths = new double[n];
    Arrays.setAll(lengths, i -> Math.sqrt(first.get(places[i], places[i]) + ridge[i]));
    Step step = firstStep(first, lengths);
    SquareMatrix r = scaled(step.factor, lengths);
    for (int pass = 1; ; pass++) {
      if (step.condition < (pass == 1 ? WELL_CONDITIONED : ORTHOGONAL)) {
        return Optional.of(new Solution(r.solve(step.factor.solve(step.moment, true), false), r));
      }
      if (pass == MAX_PASSES
          || (step.condition >= SINGULAR && hasNullDirection(step.factor, lengths))) {
        return Optional.empty();
      }
      step = Step.NONE; // So that the heap need not hold its factor during the pass.
      step = nextStep(r);
      if (step.condition >= SINGULAR) {
        return Optional.empty();
      }
      r.multiplyFromLeft(step.factor);
    }
  }

  /** Normal equations: a Gram matrix, and the columns' products with the label. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Equations(SquareMatrix gram, double[] moment) {}

  /** The same, with the Cholesky factor in place of the matrix. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Step(SquareMatrix factor, double[] moment, double condition) {
    static final Step NONE = new Step(new SquareMatrix(0), new double[0], SINGULAR);
  }

  /** Scales the first Gram matrix to a unit diagonal, and lifts that if it is singular. */
  private Step firstStep(SquareMatrix first, double[] lengths) {
    int n = places.length;
    Equations equations = equations(first);
    SquareMatrix gram = equations.gram;
    for (int j = 0; j < n; j++) {
      gram.set(j, j, gram.get(j, j) + ridge[j]);
      equations.moment[j] /= lengths[j];
      for (int i = 0; i <= j; i++) {
        gram.set(i, j, gram.get(i, j) / lengths[i] / lengths[j]);
      }
    }
    Step step = factorise(equations);
    boolean singular = step.condition >= SINGULAR;
    Optional<SquareMatrix> lifted = Optional.empty();
    // A unit diagonal bounds the eigenvalues, so a lift of 1 is sure to succeed.
    for (double lift = LIFT * n; singular && lifted.isEmpty() && lift < 10; lift *= 10) {
      lifted = gram.cholesky(lift);
    }
    return singular ? new Step(lifted.orElse(gram), equations.moment, SINGULAR) : step;
  }

  private Step nextStep(SquareMatrix r) {
    Equations equations = equations(gramOver(r));
    penalise(equations.gram, r);
    return factorise(equations);
  }

  /** Returns {@link Step#NONE} if the matrix is singular. */
  private static Step factorise(Equations equations) {
    return equations
        .gram
        .cholesky(0)
        .map(factor -> new Step(factor, equations.moment, equations.gram.condition(factor)))
        .filter(step -> step.condition < SINGULAR)
        .orElse(Step.NONE);
  }

  /**
   * Returns whether the columns depend on each other, as one-hot columns often do. It multiplies
   * the rows by the factor's weakest direction, which costs far less than another Gram matrix.
   */
  private boolean hasNullDirection(SquareMatrix factor, double[] lengths) {
    double[] direction = new Random(0).doubles(places.length, -1, 1).toArray();
    for (int step = 0; step < 4; step++) {
      direction = factor.solve(factor.solve(direction, true), false);
      double length = BLAS.getInstance().dnrm2(direction.length, direction, 1);
      BLAS.getInstance().dscal(direction.length, 1 / length, direction, 1);
    }
    int d = shift.length - 2;
    double[] model = new double[d + 1];
    double penalty = 0;
    for (int i = 0; i < places.length; i++) {
      double coefficient = direction[i] / lengths[i];
      penalty += ridge[i] * coefficient * coefficient;
      model[d] += coefficient * (places[i] == 0 ? 1 : -shift[places[i]]);
      if (places[i] > 0) {
        model[places[i] - 1] = coefficient;
      }
    }
    double[] totals = coordinator.sum(passes.projection, model);
    return Math.sqrt(2 * totals[d + 1] + penalty) < 1 / SINGULAR;
  }

  private SquareMatrix gramOver(SquareMatrix r) {
    double[] ones = new double[shift.length];
    Arrays.fill(ones, 1);
    SquareMatrix factor = SquareMatrix.diagonal(ones);
    for (int j = 0; j < places.length; j++) {
      for (int i = 0; i <= j; i++) {
        factor.set(places[i], places[j], r.get(i, j));
      }
    }
    return new SquareMatrix(shift.length, coordinator.sum(passes.gram, factor.values()));
  }

  /** The ridge is a row for each column, and those are divided by R like the rest. */
  private void penalise(SquareMatrix gram, SquareMatrix r) {
    int n = gram.size();
    if (Arrays.stream(ridge).anyMatch(weight -> weight > 0)) {
      double[] rows = r.inverse().values();
      Arrays.setAll(rows, i -> rows[i] * Math.sqrt(ridge[i % n]));
      BLAS.getInstance().dsyrk("U", "T", n, n, 1, rows, n, 1, gram.values(), n);
    }
  }

  private Equations equations(SquareMatrix gram) {
    return new Equations(
        gram.part(places),
        Arrays.stream(places).mapToDouble(place -> gram.get(place, gram.size() - 1)).toArray());
  }

  private static SquareMatrix scaled(SquareMatrix factor, double[] lengths) {
    SquareMatrix r = factor.copy();
    Arrays.setAll(r.values(), i -> r.values()[i] * lengths[i / r.size()]);
    return r;
  }
}
