package dev.lockstep.internal.spark.shim.mllib.models;

import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.GeneralizedLinearRegression;
import org.apache.spark.ml.regression.GeneralizedLinearRegressionModel;
import org.apache.spark.ml.regression.GeneralizedLinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;

/** The private constructors of {@code GeneralizedLinearRegressionModel} and its summary. */
public final class GlmModels {
  private GlmModels() {}

  /**
   * Returns a model with the estimator's parameters, and with a summary over the dataset.
   *
   * @param variances MLlib's {@code diagInvAtWA}
   */
  public static GeneralizedLinearRegressionModel create(
      GeneralizedLinearRegression from,
      Dataset<?> dataset,
      double[] coefficients,
      double intercept,
      double[] variances,
      int iterations) {
    GeneralizedLinearRegressionModel model =
        from.copyValues(
            new GeneralizedLinearRegressionModel(from.uid(), Vectors.dense(coefficients), intercept)
                .setParent(from),
            ParamMap.empty());
    model.setSummary(
        scala.Option.apply(
            new GeneralizedLinearRegressionTrainingSummary(
                dataset, model, variances, iterations, from.getSolver())));
    return model;
  }
}
