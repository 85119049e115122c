package dev.lockstep.internal.spark.shim.mllib.models;

import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.param.ParamMap;

/** The private constructor of {@code PCAModel}. */
public final class PcaModels {
  private PcaModels() {}

  /** Returns a model with the estimator's parameters. */
  public static PCAModel create(PCA from, DenseMatrix components, DenseVector explainedVariance) {
    PCAModel model = BatchPCAModel.of(new PCAModel(from.uid(), components, explainedVariance));
    return from.copyValues(model.setParent(from), ParamMap.empty());
  }
}
