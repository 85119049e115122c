package dev.lockstep.internal.ml;

import dev.lockstep.internal.learn.LeastSquares;
import dev.lockstep.internal.learn.Settings;
import dev.lockstep.internal.learn.Tally;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.sql.Dataset;

/** From a linear regression's parameters to its stock model. */
public final class LinearTrainer {
  private LinearTrainer() {}

  public static LinearRegressionModel train(
      org.apache.spark.ml.regression.LinearRegression from, Dataset<?> dataset) {
    Columns columns =
        new Columns(from.getFeaturesCol(), from.getLabelCol(), false, Columns.weightOf(from));
    Settings settings =
        new Settings(
            from.getFitIntercept(),
            from.getStandardization(),
            from.getRegParam(),
            from.getElasticNetParam(),
            from.getMaxIter(),
            from.getTol());
    boolean normal;
    LeastSquares.Fit fit;
    try (Training training = Training.on(dataset, columns, from, from.getMaxBlockSizeInMB())) {
      training.checkWeighted(columns);
      Tally tally = training.tally();
      normal = isNormal(from.getSolver(), tally.features());
      if (tally.labelSpread() == 0
          && tally.labelMean() != 0
          && !settings.fitIntercept()
          && settings.regParam() > 0) {
        throw new IllegalArgumentException(
            "Column '%s' has the label %s in every row, so a penalty has no scale. Set fitIntercept to true, or regParam to 0."
                .formatted(columns.label(), tally.labelMean()));
      }
      fit = training.run(new LeastSquares(settings, normal));
    }
    Vector coefficients = Vectors.dense(fit.line().coefficients());
    LinearRegressionModel model =
        from.copyValues(
            new LinearRegressionModel(
                from.uid(),
                normal ? coefficients : coefficients.compressed(),
                fit.line().intercept()),
            ParamMap.empty());
    model.setSummary(scala.Option.apply(LinearSummary.of(model, dataset, fit)));
    return model;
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
