package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's linear SVC model, which scores rows without a UDF's conversions. It saves as Spark's
 * class.
 */
public final class BatchLinearSVCModel extends LinearSVCModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchLinearSVCModel() {
    this(new LinearSVCModel("", Vectors.zeros(0), 0));
  }

  private BatchLinearSVCModel(LinearSVCModel from) {
    super(from.uid(), from.coefficients(), from.intercept());
  }

  /** Returns a copy with the same parameters, parent and summary. */
  public static BatchLinearSVCModel of(LinearSVCModel from) {
    BatchLinearSVCModel model = from.copyValues(new BatchLinearSVCModel(from), ParamMap.empty());
    model.setParent(from.parent());
    model.setSummary(from.trainingSummary());
    return model;
  }

  public static MLReader<LinearSVCModel> read() {
    return new BatchModelReader<>(LinearSVCModel.read(), BatchLinearSVCModel::of);
  }

  public static LinearSVCModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    String raw = getRawPredictionCol();
    String prediction = getPredictionCol();
    if (raw.isEmpty() && prediction.isEmpty()) {
      return super.transform(dataset);
    }
    ModelColumns columns = new ModelColumns(this, dataset);
    LinearSVCModel stock = stock();
    Input features = Input.column(getFeaturesCol(), numFeatures());
    if (raw.isEmpty()) {
      return columns.add(prediction, features, stock::predict, DataTypes.DoubleType).result();
    }
    columns.add(raw, features, stock::predictRaw, ModelColumns.VECTOR);
    if (!prediction.isEmpty()) {
      columns.add(prediction, Input.column(raw, 2), stock::raw2prediction, DataTypes.DoubleType);
    }
    return columns.result();
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public LinearSVCModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return stock().write();
  }

  /** Returns Spark's model with the present parameters, and without the summary. */
  private LinearSVCModel stock() {
    return copyValues(new LinearSVCModel(uid(), coefficients(), intercept()), ParamMap.empty());
  }
}
