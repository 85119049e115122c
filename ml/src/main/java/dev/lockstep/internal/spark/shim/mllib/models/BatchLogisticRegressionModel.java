package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.ml.score.AffineMap;
import dev.lockstep.internal.ml.score.RowFunction;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's logistic regression model, which scores rows without a UDF's conversions, and in batches
 * if it has many classes. It saves as Spark's class.
 */
public final class BatchLogisticRegressionModel extends LogisticRegressionModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchLogisticRegressionModel() {
    this(new LogisticRegressionModel("", Vectors.zeros(0), 0));
  }

  private BatchLogisticRegressionModel(LogisticRegressionModel from) {
    super(
        from.uid(),
        from.coefficientMatrix(),
        from.interceptVector(),
        from.numClasses(),
        isMultinomial(from));
  }

  /** Returns a copy with the same parameters, parent and summary. */
  public static BatchLogisticRegressionModel of(LogisticRegressionModel from) {
    BatchLogisticRegressionModel model =
        from.copyValues(new BatchLogisticRegressionModel(from), ParamMap.empty());
    model.setParent(from.parent());
    model.setSummary(from.trainingSummary());
    return model;
  }

  public static MLReader<LogisticRegressionModel> read() {
    return new BatchModelReader<>(LogisticRegressionModel.read(), BatchLogisticRegressionModel::of);
  }

  public static LogisticRegressionModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    String raw = getRawPredictionCol();
    String probability = getProbabilityCol();
    String prediction = getPredictionCol();
    boolean wrongThresholds =
        isDefined(thresholds()) && getOrDefault(thresholds()).length != numClasses();
    if (wrongThresholds || (raw + probability + prediction).isEmpty()) {
      return super.transform(dataset); // For Spark's error or warning.
    }
    ModelColumns columns = new ModelColumns(this, dataset);
    LogisticRegressionModel stock = stock();
    Input features = Input.column(getFeaturesCol(), numFeatures());
    int classes = isMultinomial(this) ? numClasses() : 2;
    if (!raw.isEmpty()) {
      columns.add(raw, features, margins(stock), ModelColumns.VECTOR);
    }
    Input margins =
        raw.isEmpty()
            ? columns.through(features, margins(stock), classes)
            : Input.column(raw, classes);
    if (!probability.isEmpty()) {
      columns.add(probability, margins, stock::raw2probability, ModelColumns.VECTOR);
    }
    if (prediction.isEmpty()) {
      return columns.result();
    }
    // Spark decides from the columns that it has, and at a threshold its ways can round apart.
    if (raw.isEmpty() && !probability.isEmpty()) {
      columns.add(
          prediction,
          Input.column(probability, classes),
          stock::probability2prediction,
          DataTypes.DoubleType);
    } else if (raw.isEmpty() && !isMultinomial(this)) {
      columns.add(prediction, features, stock::predict, DataTypes.DoubleType);
    } else {
      columns.add(prediction, margins, stock::raw2prediction, DataTypes.DoubleType);
    }
    return columns.result();
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public LogisticRegressionModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return stock().write();
  }

  /** Returns Spark's model with the present parameters, and without the summary. */
  private LogisticRegressionModel stock() {
    return copyValues(
        new LogisticRegressionModel(
            uid(), coefficientMatrix(), interceptVector(), numClasses(), isMultinomial(this)),
        ParamMap.empty());
  }

  private static RowFunction<Vector> margins(LogisticRegressionModel stock) {
    return isMultinomial(stock) && stock.coefficientMatrix() instanceof DenseMatrix weights
        ? new AffineMap(weights, stock.interceptVector().toArray(), stock::predictRaw)
        : stock::predictRaw;
  }

  private static boolean isMultinomial(LogisticRegressionModel model) {
    return model.org$apache$spark$ml$classification$LogisticRegressionModel$$isMultinomial();
  }
}
