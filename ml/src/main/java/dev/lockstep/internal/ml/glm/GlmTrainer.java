package dev.lockstep.internal.ml.glm;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.spark.shim.mllib.models.GlmModels;
import org.apache.spark.ml.regression.GeneralizedLinearRegression;
import org.apache.spark.ml.regression.GeneralizedLinearRegressionModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.functions;

/**
 * The driver's side of a generalized linear model: it reads the parameters, fits, and makes MLlib's
 * model.
 */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class GlmTrainer {
  /** As in MLlib. */
  private static final int MAX_FEATURES = 4096;

  private static final String NO_OFFSET = "lockstep_no_offset";

  private GlmTrainer() {}

  public static GeneralizedLinearRegressionModel train(
      GeneralizedLinearRegression from, Dataset<?> dataset) {
    boolean hasOffset = from.isDefined(from.offsetCol()) && !from.getOffsetCol().isEmpty();
    Columns columns =
        new Columns(
            from.getFeaturesCol(),
            from.getLabelCol(),
            false,
            Columns.weightOf(from),
            false,
            "",
            hasOffset ? from.getOffsetCol() : NO_OFFSET);
    FamilyAndLink model = FamilyAndLink.of(from);
    Irls.Fit fit;
    try (FitRunner runner =
        FitRunner.on(
            hasOffset ? dataset : dataset.withColumn(NO_OFFSET, functions.lit(0.0)),
            columns,
            from,
            0,
            (passes, classes) -> {
              passes.moments();
              passes.grams(FamilyAndLink.WORKING_ROW);
            })) {
      runner.checkWeighted(columns);
      checkFeatures(from, runner.stats().features() - 1);
      model.checkLabels(columns.label(), runner.stats());
      fit =
          runner.run(
              new Irls(
                  model,
                  from.getFitIntercept(),
                  from.getRegParam(),
                  from.getMaxIter(),
                  from.getTol()));
    }
    WeightedFit solution = fit.solution();
    return GlmModels.create(
        from,
        dataset,
        solution.coefficients(),
        solution.intercept(),
        solution.variances(),
        fit.iterations());
  }

  private static void checkFeatures(GeneralizedLinearRegression from, int features) {
    if (features > MAX_FEATURES) {
      throw new IllegalArgumentException(
          "Column '%s' has %d features, but generalized linear regression takes up to %d. Use fewer, or LinearRegression or LogisticRegression."
              .formatted(from.getFeaturesCol(), features, MAX_FEATURES));
    }
    if (features == 0 && !from.getFitIntercept()) {
      throw new IllegalArgumentException(
          "Column '%s' has 0 features, so there is nothing to fit. Set fitIntercept to true."
              .formatted(from.getFeaturesCol()));
    }
  }
}
