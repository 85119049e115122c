package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import org.apache.spark.ml.classification.GBTClassificationModel;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's boosted trees for two classes, with a faster {@code transform}. It saves as Spark's
 * class.
 */
public final class BatchGBTClassificationModel extends GBTClassificationModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchGBTClassificationModel() {
    this(new GBTClassificationModel("", TreeColumns.regressionStumps(), new double[1], 0, 2));
  }

  private BatchGBTClassificationModel(GBTClassificationModel from) {
    super(from.uid(), from.trees(), from.treeWeights(), from.numFeatures(), from.numClasses());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchGBTClassificationModel of(GBTClassificationModel from) {
    BatchGBTClassificationModel model =
        from.copyValues(new BatchGBTClassificationModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  public static MLReader<GBTClassificationModel> read() {
    return new BatchModelReader<>(GBTClassificationModel.read(), BatchGBTClassificationModel::of);
  }

  public static GBTClassificationModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    if (TreeColumns.needsSpark(this)) {
      return super.transform(dataset);
    }
    GBTClassificationModel rules =
        copyValues(
            new GBTClassificationModel(uid(), TreeColumns.regressionStumps(), new double[1], 0, 2),
            ParamMap.empty());
    return new TreeColumns(this, dataset, Flattener.boosted(trees(), treeWeights(), numFeatures()))
        .classes(
            rules, sums -> new DenseVector(new double[] {-sums[0], sums[0]}), rules::raw2prediction)
        .withLeaves(getLeafCol());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public GBTClassificationModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return copyValues(
            new GBTClassificationModel(uid(), trees(), treeWeights(), numFeatures(), numClasses()),
            ParamMap.empty())
        .write();
  }
}
