package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.ml.score.FlatTrees;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.RandomForestRegressionModel;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Spark's random forest for reals, with a faster {@code transform}. It saves as Spark's class. */
public final class BatchRandomForestRegressionModel extends RandomForestRegressionModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchRandomForestRegressionModel() {
    this(new RandomForestRegressionModel("", TreeColumns.regressionStumps(), 0));
  }

  private BatchRandomForestRegressionModel(RandomForestRegressionModel from) {
    super(from.uid(), from.trees(), from.numFeatures());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchRandomForestRegressionModel of(RandomForestRegressionModel from) {
    BatchRandomForestRegressionModel model =
        from.copyValues(new BatchRandomForestRegressionModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  public static MLReader<RandomForestRegressionModel> read() {
    return new BatchModelReader<>(
        RandomForestRegressionModel.read(), BatchRandomForestRegressionModel::of);
  }

  public static RandomForestRegressionModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    if (TreeColumns.needsSpark(this)) {
      return super.transform(dataset);
    }
    int count = trees().length;
    FlatTrees flat =
        Flattener.flatten(
            trees(), numFeatures(), 1, (leaf, tree) -> new double[] {leaf.prediction()});
    return new TreeColumns(this, dataset, flat)
        .number(getPredictionCol(), sums -> sums[0] / count)
        .withLeaves(getLeafCol());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public RandomForestRegressionModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return copyValues(
            new RandomForestRegressionModel(uid(), trees(), numFeatures()), ParamMap.empty())
        .write();
  }
}
