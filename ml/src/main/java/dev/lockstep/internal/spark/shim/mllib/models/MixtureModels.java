package dev.lockstep.internal.spark.shim.mllib.models;

import org.apache.spark.ml.clustering.GaussianMixture;
import org.apache.spark.ml.clustering.GaussianMixtureModel;
import org.apache.spark.ml.clustering.GaussianMixtureSummary;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.stat.distribution.MultivariateGaussian;
import org.apache.spark.sql.Dataset;

/** The private constructors of {@code GaussianMixtureModel} and its summary. */
public final class MixtureModels {
  private MixtureModels() {}

  /** Returns a model with the estimator's parameters, and with a summary over the dataset. */
  public static GaussianMixtureModel create(
      GaussianMixture from,
      Dataset<?> dataset,
      double[] weights,
      MultivariateGaussian[] gaussians,
      double logLikelihood,
      int iterations) {
    GaussianMixtureModel model =
        from.copyValues(
            BatchGaussianMixtureModel.of(new GaussianMixtureModel(from.uid(), weights, gaussians))
                .setParent(from),
            ParamMap.empty());
    model.setSummary(
        scala.Option.apply(
            new GaussianMixtureSummary(
                model.transform(dataset),
                from.getPredictionCol(),
                from.getProbabilityCol(),
                from.getFeaturesCol(),
                from.getK(),
                logLikelihood,
                iterations)));
    return model;
  }
}
