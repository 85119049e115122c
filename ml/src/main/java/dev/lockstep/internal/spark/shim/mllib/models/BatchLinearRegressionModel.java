package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.util.GeneralMLWriter;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's linear regression model, which scores rows without a UDF's conversions. It saves as
 * Spark's class.
 */
public final class BatchLinearRegressionModel extends LinearRegressionModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchLinearRegressionModel() {
    this(new LinearRegressionModel("", Vectors.zeros(0), 0));
  }

  private BatchLinearRegressionModel(LinearRegressionModel from) {
    super(from.uid(), from.coefficients(), from.intercept(), from.scale());
  }

  /** Returns a copy with the same parameters, parent and summary. */
  public static BatchLinearRegressionModel of(LinearRegressionModel from) {
    BatchLinearRegressionModel model =
        from.copyValues(new BatchLinearRegressionModel(from), ParamMap.empty());
    model.setParent(from.parent());
    model.setSummary(from.trainingSummary());
    return model;
  }

  public static MLReader<LinearRegressionModel> read() {
    return new BatchModelReader<>(LinearRegressionModel.read(), BatchLinearRegressionModel::of);
  }

  public static LinearRegressionModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    if (getPredictionCol().isEmpty()) {
      return super.transform(dataset);
    }
    LinearRegressionModel stock = stock();
    Input features = Input.column(getFeaturesCol(), numFeatures());
    return new ModelColumns(this, dataset)
        .add(getPredictionCol(), features, stock::predict, DataTypes.DoubleType)
        .result();
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public LinearRegressionModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public GeneralMLWriter write() {
    return stock().write();
  }

  /** Returns Spark's model with the present parameters, and without the summary. */
  private LinearRegressionModel stock() {
    return copyValues(
        new LinearRegressionModel(uid(), coefficients(), intercept(), scale()), ParamMap.empty());
  }
}
