package dev.lockstep.internal.ml;

import dev.lockstep.internal.learn.Components;
import dev.lockstep.internal.learn.Covariance;
import dev.lockstep.internal.learn.Lanczos;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;

/** From the parameters of PCA to its stock model. */
public final class PcaTrainer {
  /** Above this, decomposing the covariance matrix takes minutes. */
  private static final int MAX_COVARIANCE_FEATURES = 4096;

  private PcaTrainer() {}

  public static PCAModel train(org.apache.spark.ml.feature.PCA from, Dataset<?> dataset) {
    int k = from.getK();
    int d;
    Components components;
    try (Training training =
        Training.on(dataset, new Columns(from.getInputCol(), "", false, ""), from, 0)) {
      d = training.tally().features();
      if (k > d) {
        throw new IllegalArgumentException(
            "k is %d, but column '%s' has vectors of length %d. Set k to that or less."
                .formatted(k, from.getInputCol(), d));
      }
      if (training.tally().rows() == 1) {
        throw new IllegalArgumentException(
            "Column '%s' has 1 row, but a covariance needs at least 2."
                .formatted(from.getInputCol()));
      }
      if (d > MAX_COVARIANCE_FEATURES && 2L * k < d) {
        components = training.run(new Lanczos(k));
      } else {
        double[] covariance = training.run(new Covariance(k));
        training.releaseRows();
        components = Components.of(covariance, d, k);
      }
    }
    PCAModel model =
        new PCAModel(
            from.uid(),
            new DenseMatrix(d, k, components.vectors()),
            new DenseVector(components.shares()));
    return from.copyValues(model.setParent(from), ParamMap.empty());
  }
}
