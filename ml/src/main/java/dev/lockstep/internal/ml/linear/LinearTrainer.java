package dev.lockstep.internal.ml.linear;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.spark.shim.mllib.models.LinearModels;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.sql.Dataset;

/**
 * The driver's side of linear regression: it reads the parameters, fits, and makes MLlib's model.
 */
public final class LinearTrainer {
  private LinearTrainer() {}

  public static LinearRegressionModel train(
      org.apache.spark.ml.regression.LinearRegression from, Dataset<?> dataset) {
    Columns columns =
        new Columns(from.getFeaturesCol(), from.getLabelCol(), false, Columns.weightOf(from));
    RegressionSettings settings = RegressionSettings.of(from);
    boolean huber = from.getLoss().equals("huber");
    boolean normal;
    Regression.Fit fit;
    try (FitRunner runner =
        FitRunner.on(
            dataset,
            columns,
            from,
            from.getMaxBlockSizeInMB(),
            forecast(huber, from.getSolver()))) {
      runner.checkWeighted(columns);
      RowStats stats = runner.stats();
      normal = !huber && isNormal(from.getSolver(), stats.features());
      if (stats.labelSpread() == 0
          && stats.labelMean() != 0
          && !settings.fitIntercept()
          && settings.regParam() > 0) {
        throw new IllegalArgumentException(
            "Column '%s' has the label %s in every row, so a penalty has no scale. Set fitIntercept to true, or regParam to 0."
                .formatted(columns.label(), stats.labelMean()));
      }
      fit =
          runner.run(
              huber ? new Huber(settings, from.getEpsilon()) : new LeastSquares(settings, normal));
    }
    LinearModel fitted = fit.model();
    Vector coefficients = Vectors.dense(fitted.coefficients());
    LinearRegressionModel model =
        LinearModels.create(
            from,
            normal ? coefficients : coefficients.compressed(),
            fitted.intercept(),
            fitted.scale());
    LinearModels.addSummary(
        model,
        dataset,
        fitted.variances(),
        fitted.history(),
        figures(fit, settings.fitIntercept()));
    return model;
  }

  private static Passes.Forecast forecast(boolean huber, String solver) {
    return (passes, classes) -> {
      passes.moments();
      if (!huber && !solver.equals("l-bfgs")) {
        passes.gram();
      }
      passes.accumulate(huber ? Huber.LOSS : LeastSquares.LOSS);
    };
  }

  private static LinearModels.Figures figures(Regression.Fit fit, boolean fitIntercept) {
    RowStats stats = fit.stats();
    int intercepts = fitIntercept ? 1 : 0;
    double total =
        stats.labelSpread()
            + (1 - intercepts) * stats.weight() * stats.labelMean() * stats.labelMean();
    double r2 = 1 - fit.squared() / total;
    long freedom = stats.storedRows() - stats.features() - intercepts;
    return new LinearModels.Figures(
        fit.explained() / stats.weight(),
        fit.absolute() / stats.weight(),
        fit.squared() / stats.weight(),
        r2,
        1 - (1 - r2) * (double) (stats.storedRows() - intercepts) / (double) freedom,
        stats.storedRows(),
        freedom);
  }

  private static boolean isNormal(String solver, int features) {
    int most = org.apache.spark.ml.regression.LinearRegression.MAX_FEATURES_FOR_NORMAL_SOLVER();
    if (solver.equals("normal") && features > most) {
      throw new IllegalArgumentException(
          "The solver 'normal' takes up to %d features, but there are %d. Use 'auto' or 'l-bfgs'."
              .formatted(most, features));
    }
    return !solver.equals("l-bfgs") && features <= most;
  }
}
