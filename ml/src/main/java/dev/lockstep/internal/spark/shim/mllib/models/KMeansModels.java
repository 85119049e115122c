package dev.lockstep.internal.spark.shim.mllib.models;

import java.util.List;
import org.apache.spark.ml.clustering.KMeans;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.clustering.KMeansSummary;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;

/** The private constructors of {@code KMeansModel} and its summary. */
public final class KMeansModels {
  private KMeansModels() {}

  /** Returns a model with the estimator's parameters, and with a summary over the dataset. */
  public static KMeansModel create(
      KMeans from, Dataset<?> dataset, List<double[]> centres, double cost, int iterations) {
    var inner =
        new org.apache.spark.mllib.clustering.KMeansModel(
            centres.stream()
                .map(org.apache.spark.mllib.linalg.DenseVector::new)
                .toArray(org.apache.spark.mllib.linalg.Vector[]::new),
            from.getDistanceMeasure(),
            cost,
            iterations);
    KMeansModel model =
        from.copyValues(
            BatchKMeansModel.of(new KMeansModel(from.uid(), inner)).setParent(from),
            ParamMap.empty());
    model.setSummary(
        scala.Option.apply(
            new KMeansSummary(
                model.transform(dataset),
                from.getPredictionCol(),
                from.getFeaturesCol(),
                from.getK(),
                iterations,
                cost)));
    return model;
  }
}
