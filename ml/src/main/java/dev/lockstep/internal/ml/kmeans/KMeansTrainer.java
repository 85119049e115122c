package dev.lockstep.internal.ml.kmeans;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.spark.shim.mllib.models.KMeansModels;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.sql.Dataset;

/** The driver's side of k-means: it reads the parameters, fits, and makes MLlib's model. */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class KMeansTrainer {
  private KMeansTrainer() {}

  public static KMeansModel train(org.apache.spark.ml.clustering.KMeans from, Dataset<?> dataset) {
    Columns columns = new Columns(from.getFeaturesCol(), "", false, Columns.weightOf(from));
    boolean cosine = from.getDistanceMeasure().equals("cosine");
    int steps = from.getInitMode().equals("random") ? 0 : from.getInitSteps();
    Lloyd.Fit fit;
    try (FitRunner runner =
        FitRunner.on(
            dataset,
            columns,
            from,
            from.getMaxBlockSizeInMB(),
            (passes, classes) ->
                passes.accumulate(cosine ? Distances.COSINE : Distances.EUCLIDEAN))) {
      runner.checkWeighted(columns);
      if (cosine) {
        runner.checkCosineDistance(columns);
      }
      fit =
          runner.run(
              new Lloyd(
                  new Seeding(from.getK(), steps, from.getSeed(), cosine),
                  from.getMaxIter(),
                  from.getTol()));
    }
    return KMeansModels.create(from, dataset, fit.centres(), fit.cost(), fit.iterations());
  }
}
