package dev.lockstep.internal.ml;

import dev.lockstep.internal.learn.Lloyd;
import dev.lockstep.internal.learn.Seeding;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.clustering.KMeansSummary;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;

/** From the parameters of k-means to its stock model. */
public final class KMeansTrainer {
  private KMeansTrainer() {}

  public static KMeansModel train(org.apache.spark.ml.clustering.KMeans from, Dataset<?> dataset) {
    Columns columns = new Columns(from.getFeaturesCol(), "", false, Columns.weightOf(from));
    boolean cosine = from.getDistanceMeasure().equals("cosine");
    int steps = from.getInitMode().equals("random") ? 0 : from.getInitSteps();
    Lloyd.Fit fit;
    try (Training training = Training.on(dataset, columns, from, from.getMaxBlockSizeInMB())) {
      training.checkWeighted(columns);
      if (cosine && training.tally().zeroRows() > 0) {
        throw new IllegalArgumentException(
            "Column '%s' has %d vector(s) of zeros, which have no cosine distance. Drop those rows."
                .formatted(columns.features(), training.tally().zeroRows()));
      }
      fit =
          training.run(
              new Lloyd(
                  new Seeding(from.getK(), steps, from.getSeed(), cosine),
                  from.getMaxIter(),
                  from.getTol()));
    }
    var centres =
        new org.apache.spark.mllib.clustering.KMeansModel(
            fit.centres().stream()
                .map(org.apache.spark.mllib.linalg.DenseVector::new)
                .toArray(org.apache.spark.mllib.linalg.Vector[]::new),
            from.getDistanceMeasure(),
            fit.cost(),
            fit.iterations());
    KMeansModel model =
        from.copyValues(new KMeansModel(from.uid(), centres).setParent(from), ParamMap.empty());
    model.setSummary(
        scala.Option.apply(
            new KMeansSummary(
                model.transform(dataset),
                from.getPredictionCol(),
                from.getFeaturesCol(),
                from.getK(),
                fit.iterations(),
                fit.cost())));
    return model;
  }
}
