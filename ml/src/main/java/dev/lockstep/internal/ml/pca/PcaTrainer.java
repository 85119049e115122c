package dev.lockstep.internal.ml.pca;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.spark.shim.mllib.models.PcaModels;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.sql.Dataset;

/** The driver's side of PCA: it reads the parameters, fits, and makes MLlib's model. */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class PcaTrainer {
  /** Above this, decomposing the covariance matrix takes minutes. */
  private static final int MAX_COVARIANCE_FEATURES = 4096;

  private PcaTrainer() {}

  public static PCAModel train(org.apache.spark.ml.feature.PCA from, Dataset<?> dataset) {
    int k = from.getK();
    int d;
    Components components;
    try (FitRunner runner =
        FitRunner.on(
            dataset,
            new Columns(from.getInputCol(), "", false, ""),
            from,
            0,
            PcaTrainer::forecast)) {
      d = runner.stats().features();
      if (k > d) {
        throw new IllegalArgumentException(
            "k is %d, but column '%s' has vectors of length %d. Set k to that or less."
                .formatted(k, from.getInputCol(), d));
      }
      if (runner.stats().rows() == 1) {
        throw new IllegalArgumentException(
            "Column '%s' has 1 row, but a covariance needs at least 2."
                .formatted(from.getInputCol()));
      }
      if (d > MAX_COVARIANCE_FEATURES && 2L * k < d) {
        components = runner.run(new Lanczos(k));
      } else {
        double[] covariance = runner.run(new Covariance(k));
        runner.releaseRows();
        components = Components.of(covariance, d, k);
      }
    }
    return PcaModels.create(
        from, new DenseMatrix(d, k, components.vectors()), new DenseVector(components.shares()));
  }

  private static void forecast(Passes passes, int unusedClasses) {
    passes.moments();
    passes.gram();
  }
}
