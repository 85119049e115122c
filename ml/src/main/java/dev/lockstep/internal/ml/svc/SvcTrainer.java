package dev.lockstep.internal.ml.svc;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.summary.TrainingSummaries;
import dev.lockstep.internal.spark.shim.mllib.models.ClassifierModels;
import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;

/** The driver's side of a linear SVC: it reads the parameters, fits, and makes MLlib's model. */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class SvcTrainer {
  private SvcTrainer() {}

  public static LinearSVCModel train(LinearSVC from, Dataset<?> dataset) {
    Columns columns =
        new Columns(from.getFeaturesCol(), from.getLabelCol(), true, Columns.weightOf(from));
    Hinge.Fit fit;
    try (FitRunner runner =
        FitRunner.on(dataset, columns, from, from.getMaxBlockSizeInMB(), SvcTrainer::forecast)) {
      runner.checkWeighted(columns);
      int classes = ClassifierModels.classes(dataset, columns.label(), runner.stats().classes());
      if (classes != 2) {
        throw new IllegalArgumentException(
            "Column '%s' has %d class(es), up to the label %d.0, but LinearSVC takes 2: the labels 0 and 1. %s"
                .formatted(
                    columns.label(),
                    classes,
                    classes - 1,
                    classes > 2 ? "Wrap it in OneVsRest." : "Add rows with the label 1."));
      }
      fit = runner.run(new Hinge(RegressionSettings.of(from)));
    }
    return TrainingSummaries.add(
        ClassifierModels.svc(from, Vectors.dense(fit.coefficients()), fit.intercept()),
        dataset,
        fit.history());
  }

  private static void forecast(Passes passes, int unusedClasses) {
    passes.moments();
    passes.accumulate(Hinge.LOSS);
  }
}
