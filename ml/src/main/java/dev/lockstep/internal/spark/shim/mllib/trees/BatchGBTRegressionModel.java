package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.GBTRegressionModel;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Spark's boosted trees for reals, with a faster {@code transform}. It saves as Spark's class. */
public final class BatchGBTRegressionModel extends GBTRegressionModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchGBTRegressionModel() {
    this(new GBTRegressionModel("", TreeColumns.regressionStumps(), new double[1], 0));
  }

  private BatchGBTRegressionModel(GBTRegressionModel from) {
    super(from.uid(), from.trees(), from.treeWeights(), from.numFeatures());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchGBTRegressionModel of(GBTRegressionModel from) {
    BatchGBTRegressionModel model =
        from.copyValues(new BatchGBTRegressionModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  public static MLReader<GBTRegressionModel> read() {
    return new BatchModelReader<>(GBTRegressionModel.read(), BatchGBTRegressionModel::of);
  }

  public static GBTRegressionModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    if (TreeColumns.needsSpark(this)) {
      return super.transform(dataset);
    }
    return new TreeColumns(this, dataset, Flattener.boosted(trees(), treeWeights(), numFeatures()))
        .number(getPredictionCol(), sums -> sums[0])
        .withLeaves(getLeafCol());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public GBTRegressionModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return copyValues(
            new GBTRegressionModel(uid(), trees(), treeWeights(), numFeatures()), ParamMap.empty())
        .write();
  }
}
