package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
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
 * which is as accurate as Householder's QR and takes one allreduce a pass.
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

  private final Table table;
  private final double[] shift;
  private final int[] places;
  private final double[] ridge;

  /** The columns' coefficients, and the R whose R'R is their penalised Gram matrix. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Solution(double[] coefficients, Square r) {}

  /** {@code ridge} goes on the diagonal, by place. */
  DistributedQr(Table table, double[] shift, int[] places, double[] ridge) {
    this.table = table;
    this.shift = shift;
    this.places = places;
    this.ridge = ridge;
  }

  /** Starts from the rows' Gram matrix. Returns nothing if the columns depend on each other. */
  Optional<Solution> solve(Square first) {
    int n = places.length;
    double[] lengths = new double[n];
    Arrays.setAll(lengths, i -> Math.sqrt(first.get(places[i], places[i]) + ridge[i]));
    Square gram = first.part(places);
    double[] moment = labelMoment(first);
    for (int j = 0; j < n; j++) {
      gram.set(j, j, gram.get(j, j) + ridge[j]);
      moment[j] /= lengths[j];
      for (int i = 0; i <= j; i++) {
        gram.set(i, j, gram.get(i, j) / lengths[i] / lengths[j]);
      }
    }
    Square r = Square.diagonal(lengths);
    for (int pass = 1; pass <= MAX_PASSES; pass++) {
      Step step = factorise(gram, pass == 1);
      if (step.condition >= SINGULAR && pass > 1) {
        break;
      }
      r = pass == 1 ? scaled(step.factor, lengths) : step.factor.times(r);
      if (step.condition < (pass == 1 ? WELL_CONDITIONED : ORTHOGONAL)) {
        return Optional.of(new Solution(r.solve(step.factor.solve(moment, true), false), r));
      }
      if (step.condition >= SINGULAR && hasNullDirection(step.factor, lengths)) {
        break;
      }
      Square next = gramOver(r);
      gram = penalised(next.part(places), r);
      moment = labelMoment(next);
    }
    return Optional.empty();
  }

  private record Step(Square factor, double condition) {}

  private Step factorise(Square gram, boolean mayLift) {
    int n = gram.size();
    double[] packed =
        table.fromRoot(
            () -> {
              Optional<Square> factor = gram.cholesky(0);
              double condition = factor.map(gram::condition).orElse(Double.POSITIVE_INFINITY);
              factor = factor.filter(unused -> condition < SINGULAR);
              // A unit diagonal bounds the eigenvalues, so a lift of 1 is sure to succeed.
              for (double lift = LIFT * n; mayLift && factor.isEmpty() && lift < 10; lift *= 10) {
                factor = gram.cholesky(lift);
              }
              double[] values = Arrays.copyOf(factor.orElse(gram).values(), n * n + 1);
              values[n * n] = condition < SINGULAR ? condition : SINGULAR;
              return values;
            });
    return new Step(new Square(n, Arrays.copyOf(packed, n * n)), packed[n * n]);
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
    double[] coefficients = new double[table.features()];
    double offset = 0;
    double penalty = 0;
    for (int i = 0; i < places.length; i++) {
      double coefficient = direction[i] / lengths[i];
      penalty += ridge[i] * coefficient * coefficient;
      offset += coefficient * (places[i] == 0 ? 1 : -shift[places[i]]);
      if (places[i] > 0) {
        coefficients[places[i] - 1] = coefficient;
      }
    }
    double[] totals = table.accumulate(new Scorer(Rule.PROJECTION, coefficients, offset));
    double[] verdict = table.sum(2 * totals[totals.length - 1] + penalty);
    return Math.sqrt(verdict[0] / table.comm().size()) < 1 / SINGULAR;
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
    double[] agreed = table.fromRoot(factor::values);
    return new Square(shift.length, table.sum(table.local().gram(shift, agreed)));
  }

  /** The ridge is a row for each column, and those are divided by R like the rest. */
  private Square penalised(Square gram, Square r) {
    int n = gram.size();
    if (Arrays.stream(ridge).anyMatch(weight -> weight > 0)) {
      double[] rows = r.inverse().values();
      Arrays.setAll(rows, i -> rows[i] * Math.sqrt(ridge[i % n]));
      BLAS.getInstance().dsyrk("U", "T", n, n, 1, rows, n, 1, gram.values(), n);
    }
    return gram;
  }

  private double[] labelMoment(Square gram) {
    return Arrays.stream(places).mapToDouble(place -> gram.get(place, gram.size() - 1)).toArray();
  }

  private static Square scaled(Square factor, double[] lengths) {
    Square r = factor.copy();
    Arrays.setAll(r.values(), i -> r.values()[i] * lengths[i / r.size()]);
    return r;
  }
}
