package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import org.apache.spark.ml.clustering.GaussianMixtureModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.stat.distribution.MultivariateGaussian;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Spark's mixture, with a faster {@code transform}. It saves as Spark's class. */
public final class BatchGaussianMixtureModel extends GaussianMixtureModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchGaussianMixtureModel() {
    this(
        new GaussianMixtureModel(
            "",
            new double[1],
            new MultivariateGaussian[] {
              new MultivariateGaussian(Vectors.zeros(1), DenseMatrix.eye(1))
            }));
  }

  private BatchGaussianMixtureModel(GaussianMixtureModel from) {
    super(from.uid(), from.weights(), from.gaussians());
  }

  /** Returns a copy with the same parameters, parent and summary. */
  public static BatchGaussianMixtureModel of(GaussianMixtureModel from) {
    BatchGaussianMixtureModel model =
        from.copyValues(new BatchGaussianMixtureModel(from), ParamMap.empty());
    model.setParent(from.parent());
    model.setSummary(from.trainingSummary());
    return model;
  }

  public static MLReader<GaussianMixtureModel> read() {
    return new BatchModelReader<>(GaussianMixtureModel.read(), BatchGaussianMixtureModel::of);
  }

  public static GaussianMixtureModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    GaussianMixtureModel plain = new GaussianMixtureModel(uid(), weights(), gaussians());
    ModelColumns columns = new ModelColumns(this, dataset);
    Input features = Input.column(getFeaturesCol(), numFeatures());
    Input shares = Input.column(getProbabilityCol(), weights().length);
    if (getProbabilityCol().isEmpty()) {
      shares = columns.through(features, plain::predictProbability, weights().length);
    } else {
      columns.add(getProbabilityCol(), features, plain::predictProbability, ModelColumns.VECTOR);
    }
    if (!getPredictionCol().isEmpty()) {
      columns.add(getPredictionCol(), shares, Vector::argmax, DataTypes.IntegerType);
    }
    return columns.result();
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public GaussianMixtureModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return super.copy(ParamMap.empty()).write();
  }
}
