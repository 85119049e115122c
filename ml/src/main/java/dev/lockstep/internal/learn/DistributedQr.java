package dev.lockstep.internal.learn;

import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;

/**
 * Solves penalised least squares over some columns of the rows (1, x, y) less a shift.
 *
 * <p>The Cholesky factor of a Gram matrix is the R of the rows' QR, but loses twice the digits. So
 * while that matrix is ill-conditioned, the rows are divided by the R so far, and their new Gram
 * matrix gives the next factor of R. That is the shifted CholeskyQR3 of Fukaya and others (2020),
 * which is as accurate as Householder's QR and takes one reduce a pass. Only rank 0 runs it.
 */
final class DistributedQr {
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
  static final int SQUARES = 4;

  private final Root root;
  private final Passes passes;
  private final double[] shift;
  private final int[] places;
  private final double[] ridge;

  /** The columns' coefficients, and the R whose R'R is their penalised Gram matrix. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Solution(double[] coefficients, Square r) {}

  /**
   * The sums that it needs of each rank.
   *
   * @param projection see {@link Table#projection}
   * @param gram of the rows divided by a factor
   */
  record Passes(Root.Pass projection, Root.Pass gram) {
    static Passes over(Table table, double[] shift) {
      return new Passes(
          table.projection(),
          new Root.Pass(shift.length * shift.length, factor -> table.local().gram(shift, factor)));
    }
  }

  /** {@code ridge} goes on the diagonal, by place. */
  DistributedQr(Root root, Passes passes, double[] shift, int[] places, double[] ridge) {
    this.root = root;
    this.passes = passes;
    this.shift = shift;
    this.places = places;
    this.ridge = ridge;
  }

  /** Starts from the rows' Gram matrix. Returns nothing if the columns depend on each other. */
  Optional<Solution> solve(Square first) {
    int n = places.length;
    double[] lengths = new double[n];
    Arrays.setAll(lengths, i -> Math.sqrt(first.get(places[i], places[i]) + ridge[i]));
    Step step = firstStep(first, lengths);
    Square r = scaled(step.factor, lengths);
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
  private record Equations(Square gram, double[] moment) {}

  /** The same, with the Cholesky factor in place of the matrix. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Step(Square factor, double[] moment, double condition) {
    static final Step NONE = new Step(new Square(0), new double[0], SINGULAR);
  }

  /** Scales the first Gram matrix to a unit diagonal, and lifts that if it is singular. */
  private Step firstStep(Square first, double[] lengths) {
    int n = places.length;
    Equations equations = equations(first);
    Square gram = equations.gram;
    for (int j = 0; j < n; j++) {
      gram.set(j, j, gram.get(j, j) + ridge[j]);
      equations.moment[j] /= lengths[j];
      for (int i = 0; i <= j; i++) {
        gram.set(i, j, gram.get(i, j) / lengths[i] / lengths[j]);
      }
    }
    Step step = factorise(equations);
    boolean singular = step.condition >= SINGULAR;
    Optional<Square> lifted = Optional.empty();
    // A unit diagonal bounds the eigenvalues, so a lift of 1 is sure to succeed.
    for (double lift = LIFT * n; singular && lifted.isEmpty() && lift < 10; lift *= 10) {
      lifted = gram.cholesky(lift);
    }
    return singular ? new Step(lifted.orElse(gram), equations.moment, SINGULAR) : step;
  }

  private Step nextStep(Square r) {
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
   * Tries the weakest direction on the rows themselves. One-hot columns often add up to each other,
   * and this shows it for the price of a product with a vector.
   */
  private boolean hasNullDirection(Square factor, double[] lengths) {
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
    double[] totals = root.sum(passes.projection, model);
    return Math.sqrt(2 * totals[totals.length - 1] + penalty) < 1 / SINGULAR;
  }

  private Square gramOver(Square r) {
    double[] ones = new double[shift.length];
    Arrays.fill(ones, 1);
    Square factor = Square.diagonal(ones);
    for (int j = 0; j < places.length; j++) {
      for (int i = 0; i <= j; i++) {
        factor.set(places[i], places[j], r.get(i, j));
      }
    }
    return new Square(shift.length, root.sum(passes.gram, factor.values()));
  }

  /** The ridge is a row for each column, and those are divided by R like the rest. */
  private void penalise(Square gram, Square r) {
    int n = gram.size();
    if (Arrays.stream(ridge).anyMatch(weight -> weight > 0)) {
      double[] rows = r.inverse().values();
      Arrays.setAll(rows, i -> rows[i] * Math.sqrt(ridge[i % n]));
      BLAS.getInstance().dsyrk("U", "T", n, n, 1, rows, n, 1, gram.values(), n);
    }
  }

  private Equations equations(Square gram) {
    return new Equations(
        gram.part(places),
        Arrays.stream(places).mapToDouble(place -> gram.get(place, gram.size() - 1)).toArray());
  }

  private static Square scaled(Square factor, double[] lengths) {
    Square r = factor.copy();
    Arrays.setAll(r.values(), i -> r.values()[i] * lengths[i / r.size()]);
    return r;
  }
}
