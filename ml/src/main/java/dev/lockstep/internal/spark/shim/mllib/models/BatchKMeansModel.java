package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.ml.score.NearestCentre;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.GeneralMLWriter;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's k-means model, which finds the clusters of a batch of rows at once. It saves as Spark's
 * class.
 */
public final class BatchKMeansModel extends KMeansModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchKMeansModel() {
    this(new KMeansModel("", null));
  }

  private BatchKMeansModel(KMeansModel from) {
    super(from.uid(), from.parentModel());
  }

  /** Returns a copy with the same parameters, parent and summary. */
  public static BatchKMeansModel of(KMeansModel from) {
    BatchKMeansModel model = from.copyValues(new BatchKMeansModel(from), ParamMap.empty());
    model.setParent(from.parent());
    model.setSummary(from.trainingSummary());
    return model;
  }

  public static MLReader<KMeansModel> read() {
    return new BatchModelReader<>(KMeansModel.read(), BatchKMeansModel::of);
  }

  public static KMeansModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    Input features = Input.column(getFeaturesCol(), numFeatures());
    return new ModelColumns(this, dataset)
        .add(getPredictionCol(), features, new NearestCentre(parentModel()), DataTypes.IntegerType)
        .result();
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public KMeansModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public GeneralMLWriter write() {
    return super.copy(ParamMap.empty()).write();
  }
}
