package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;

/** Linear regression, with MLlib's objective for each of its two solvers. */
public record LeastSquares(Settings settings, boolean normal)
    implements Algorithm<LeastSquares.Fit> {

  /**
   * With weighted sums over the rows: of errors, of their squares, and of the explained squares.
   */
  public record Fit(Line line, Tally tally, double absolute, double squared, double explained)
      implements Serializable {}

  @Override
  public Footprint footprint(Tally tally) {
    String what = "Linear regression of %d features".formatted(tally.features());
    return normal
        ? NormalEquations.footprint(what, tally.features(), settings)
        : MeanLoss.footprint(what, "use fewer features", tally.features(), 1, settings, 0);
  }

  @Override
  public Optional<Fit> fit(Table table) {
    Optional<Line> found = solve(table);
    int d = table.features();
    double[] model =
        table.fromRoot(
            () -> {
              double[] packed = Arrays.copyOf(found.orElseThrow().coefficients(), d + 1);
              packed[d] = found.orElseThrow().intercept();
              return packed;
            });
    double mean = table.tally().labelMean();
    double[] sums = new double[3];
    table
        .local()
        .scan(
            new Scorer(Rule.SQUARED, Arrays.copyOf(model, d), model[d]),
            (error, label, weight) -> {
              double explained = error + (label - mean);
              sums[0] += weight * Math.abs(error);
              sums[1] += weight * error * error;
              sums[2] += weight * explained * explained;
            });
    double[] all = table.sum(sums);
    return found.map(line -> new Fit(line, table.tally(), all[0], all[1], all[2]));
  }

  /** Returns the line on rank 0. */
  private Optional<Line> solve(Table table) {
    Tally tally = table.tally();
    // MLlib's two solvers differ in this, and so in how hard a ridge pulls.
    double deviation =
        normal
            ? Math.sqrt(tally.labelSpread() / tally.weight())
            : tally.sampleDeviation(tally.labelSpread());
    if (deviation == 0 && (settings.fitIntercept() || tally.labelMean() == 0)) {
      return Optional.of(Line.withoutVariances(new double[table.features()], tally.labelMean(), 0));
    }
    double scale = deviation > 0 ? deviation : Math.abs(tally.labelMean());
    Moments moments = Moments.of(table);
    return normal
        ? new NormalEquations(table, moments, settings.forLabelScale(scale), scale).solve()
        : descend(table, moments, scale);
  }

  private Optional<Line> descend(Table table, Moments moments, double scale) {
    int d = table.features();
    boolean centred = settings.fitIntercept();
    double[] deviations = moments.deviations(table.tally());
    MeanLoss loss =
        new MeanLoss(
            table,
            Rule.SQUARED,
            1,
            centred ? moments.mean() : new double[d],
            deviations,
            centred ? table.tally().labelMean() : 0,
            scale);
    return loss.minimise(d, () -> new double[d], settings.forLabelScale(scale))
        .map(
            descent -> {
              Scorer model = loss.scorer(descent.solution());
              return Line.withoutVariances(
                  model.coefficients(), model.offsets()[0], descent.history());
            });
  }
}
