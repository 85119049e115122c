package dev.lockstep.internal.ml.logistic;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.optim.BoundedLoss;
import dev.lockstep.internal.ml.optim.Descent;
import dev.lockstep.internal.ml.optim.MeanLoss;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.optim.Scaling;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Logistic regression, with MLlib's objective and starting point.
 *
 * @param start an earlier model's coefficients, by feature and then by output, and its intercepts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Logistic(
    RegressionSettings settings,
    boolean multinomial,
    int classes,
    double @Nullable [] start,
    @Nullable Bounds bounds)
    implements Algorithm<Logistic.Fit> {

  public static final Loss BINOMIAL =
      new Loss(
          Loss.Shape.POINTWISE,
          """
          double score = row.score(0);
          double small = exp(-abs(score));
          row.setSlope(0, (score >= 0 ? 1.0 : small) / (1 + small) - row.label());
          return max(score, 0.0) - row.label() * score + log1p(small);
          """);

  public static final Loss MULTINOMIAL =
      new Loss(
          Loss.Shape.GENERAL,
          """
          int k = row.outputs();
          int label = (int) row.label();
          double top = row.score(min(row.lane(), k - 1));
          for (int c = row.lane() + row.lanes(); c < k; c += row.lanes()) {
            top = max(top, row.score(c));
          }
          top = -row.min(-top);
          double own = 0;
          double total = 0;
          for (int c = row.lane(); c < k; c += row.lanes()) {
            double score = row.score(c) - top;
            double odds = exp(score);
            own = c == label ? score : own;
            total += odds;
            row.keep(c, odds);
          }
          total = row.sum(total);
          for (int c = row.lane(); c < k; c += row.lanes()) {
            row.setSlope(c, row.kept(c) / total - (c == label ? 1.0 : 0.0));
          }
          return log(total) - row.sum(own);
          """);

  /** The copies of a task's closure: Spark's broadcast, the bytes in it, and the object. */
  private static final int CLOSURE_COPIES = 3;

  /** The coefficients are by output, and then by feature. */
  public record Fit(double[] coefficients, double[] intercepts, double[] history)
      implements Serializable {}

  @Override
  public boolean allowsFloat32() {
    return true;
  }

  @Override
  public Footprint footprint(RowStats stats) {
    int d = stats.features();
    String what = "Logistic regression of %d features and %d classes".formatted(d, classes);
    String fix = multinomial ? "use fewer features or classes" : "use fewer features";
    int arrays = (start == null ? 0 : 1) + (bounds == null ? 0 : 2);
    double given = HeapBudget.arrays(CLOSURE_COPIES * arrays, (d + 1.0) * outputs());
    return bounds == null
        ? MeanLoss.footprint(what, fix, d, outputs(), settings, given)
        : BoundedLoss.footprint(what + " with bounds", fix, d, outputs(), given);
  }

  @Override
  public Optional<Fit> fit(FitContext context) {
    RowStats stats = context.stats();
    context.checkClasses(classes);
    boolean centred = settings.fitIntercept() && (bounds == null || bounds.interceptsAreFree());
    Scaling scaling = Scaling.of(context, outputs(), settings.fitIntercept(), centred);
    Loss loss = multinomial ? MULTINOMIAL : BINOMIAL;
    Optional<Descent> descent =
        bounds == null
            ? descend(new MeanLoss(context, loss, scaling, settings), firstPoint(scaling, stats))
            : new BoundedLoss(context, loss, scaling, settings)
                .minimise(() -> box(bounds.standardised(scaling), scaling, stats));
    return descent.map(found -> result(scaling.scorer(loss, found.solution()), found.history()));
  }

  private int outputs() {
    return multinomial ? classes : 1;
  }

  private static Optional<Descent> descend(MeanLoss loss, double[] point) {
    loss.scaling().centre(point);
    return loss.minimise(point);
  }

  private BoundedLoss.Box box(Bounds scaled, Scaling scaling, RowStats stats) {
    double[] point = firstPoint(scaling, stats);
    for (int i = 0; i < point.length; i++) {
      point[i] = Math.max(scaled.lower()[i], Math.min(scaled.upper()[i], point[i]));
      // If there is only one class, its prior is infinite, and may have no bound on that side.
      if (Double.isInfinite(point[i])) {
        point[i] = Math.max(scaled.lower()[i], Math.min(scaled.upper()[i], 0));
      }
    }
    scaling.centre(point);
    return new BoundedLoss.Box(scaled.lower(), scaled.upper(), point);
  }

  /** Returns the start for features that are scaled, but not yet centred. */
  private double[] firstPoint(Scaling scaling, RowStats stats) {
    if (start != null) {
      double[] point = Arrays.copyOf(start, scaling.length());
      for (int i = 0; i < scaling.coefficients(); i++) {
        point[i] *= scaling.deviations()[i / outputs()];
      }
      return point;
    }
    double[] point = new double[scaling.length()];
    if (settings.fitIntercept()) {
      System.arraycopy(priors(stats), 0, point, scaling.coefficients(), outputs());
    }
    return point;
  }

  /** Returns the intercepts that fit the classes' shares, with the same bits on every host. */
  private double[] priors(RowStats stats) {
    double[] weights = stats.classWeights();
    return multinomial
        ? Arrays.copyOf(centred(Arrays.stream(weights).map(StrictMath::log1p).toArray()), classes)
        : new double[] {StrictMath.log((weights.length > 1 ? weights[1] : 0) / weights[0])};
  }

  private Fit result(Scorer model, double[] history) {
    int outputs = outputs();
    int d = model.coefficients().length / outputs;
    // What no penalty or bound holds is fixed only up to a term that all classes share.
    boolean free = multinomial && bounds == null;
    double[] coefficients = new double[d * outputs];
    for (int j = 0; j < d; j++) {
      double[] byOutput = Arrays.copyOfRange(model.coefficients(), j * outputs, (j + 1) * outputs);
      byOutput = free && settings.regParam() == 0 ? centred(byOutput) : byOutput;
      for (int c = 0; c < outputs; c++) {
        coefficients[c * d + j] = byOutput[c];
      }
    }
    return new Fit(coefficients, free ? centred(model.offsets()) : model.offsets(), history);
  }

  private static double[] centred(double[] values) {
    double mean = Arrays.stream(values).average().orElse(0);
    return Arrays.stream(values).map(value -> value - mean).toArray();
  }
}
