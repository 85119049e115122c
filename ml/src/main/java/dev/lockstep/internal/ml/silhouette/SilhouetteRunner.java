package dev.lockstep.internal.ml.silhouette;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.predictions.PredictionColumns;
import org.apache.spark.ml.evaluation.ClusteringEvaluator;
import org.apache.spark.sql.Dataset;

/** The driver's side of the silhouette: it reads the parameters, loads the rows and checks them. */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class SilhouetteRunner {
  private SilhouetteRunner() {}

  public static double evaluate(ClusteringEvaluator from, Dataset<?> dataset) {
    Columns columns =
        new Columns(from.getFeaturesCol(), from.getPredictionCol(), false, Columns.weightOf(from));
    PredictionColumns.checkClustered(dataset, columns);
    boolean cosine = from.getDistanceMeasure().equalsIgnoreCase("cosine");
    try (FitRunner runner =
        FitRunner.on(
            dataset, columns, from, 0, (passes, classes) -> SilhouetteScorers.forecast(passes))) {
      runner.checkWeighted(columns);
      if (cosine) {
        runner.checkCosineDistance(columns);
      }
      Silhouette.Result result = runner.run(new Silhouette(cosine));
      int most = Silhouette.maxClusters(runner.stats().features());
      if (result.clusters() < 2 || result.clusters() > most) {
        throw new IllegalArgumentException(
            "Column '%s' has %s, but a silhouette needs from 2 to %d. Check predictionCol, or change k."
                .formatted(
                    columns.label(),
                    result.clusters() < 2 ? "only one cluster" : "too many clusters",
                    most));
      }
      return result.value();
    }
  }
}
