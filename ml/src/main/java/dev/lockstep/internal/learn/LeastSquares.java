package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import java.io.Serializable;

/** Linear regression, with MLlib's objective for each of its two solvers. */
public record LeastSquares(Settings settings, boolean normal)
    implements Algorithm<LeastSquares.Fit> {

  /**
   * With weighted sums over the rows: of errors, of their squares, and of the explained squares.
   */
  public record Fit(Line line, Tally tally, double absolute, double squared, double explained)
      implements Serializable {}

  @Override
  public Fit fit(Table table) {
    Line line = solve(table);
    double mean = table.tally().labelMean();
    double[] sums = new double[3];
    table
        .local()
        .scan(
            new Scorer(Rule.SQUARED, line.coefficients(), line.intercept()),
            (partition, error, label, weight) -> {
              if (weight > 0) {
                double explained = error + (label - mean);
                sums[0] += weight * Math.abs(error);
                sums[1] += weight * error * error;
                sums[2] += weight * explained * explained;
              }
            });
    double[] all = table.sum(sums);
    return new Fit(line, table.tally(), all[0], all[1], all[2]);
  }

  private Line solve(Table table) {
    Tally tally = table.tally();
    // MLlib's two solvers differ in this, and so in how hard a ridge pulls.
    double deviation =
        normal
            ? Math.sqrt(tally.labelSpread() / tally.weight())
            : tally.sampleDeviation(tally.labelSpread());
    if (deviation == 0 && (settings.fitIntercept() || tally.labelMean() == 0)) {
      return Line.withoutVariances(new double[table.features()], tally.labelMean(), 0);
    }
    double scale = deviation > 0 ? deviation : Math.abs(tally.labelMean());
    Moments moments = Moments.of(table);
    return normal
        ? new NormalEquations(table, moments, settings.forLabelScale(scale), scale).solve()
        : descend(table, moments, scale);
  }

  private Line descend(Table table, Moments moments, double scale) {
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
    Descent descent =
        Descent.minimise(
            loss, new double[d], deviations, 1, settings.forLabelScale(scale), table.progress());
    Scorer model = loss.scorer(descent.solution());
    return Line.withoutVariances(model.coefficients(), model.offsets()[0], descent.history());
  }
}
