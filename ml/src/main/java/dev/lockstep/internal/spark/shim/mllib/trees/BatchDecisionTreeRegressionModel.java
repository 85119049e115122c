package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.ml.score.FlatTrees;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.DecisionTreeRegressionModel;
import org.apache.spark.ml.tree.DecisionTreeModel;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Spark's decision tree for reals, with a faster {@code transform}. It saves as Spark's class. */
public final class BatchDecisionTreeRegressionModel extends DecisionTreeRegressionModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchDecisionTreeRegressionModel() {
    this(new DecisionTreeRegressionModel("", TreeColumns.stump(), 0));
  }

  private BatchDecisionTreeRegressionModel(DecisionTreeRegressionModel from) {
    super(from.uid(), from.rootNode(), from.numFeatures());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchDecisionTreeRegressionModel of(DecisionTreeRegressionModel from) {
    BatchDecisionTreeRegressionModel model =
        from.copyValues(new BatchDecisionTreeRegressionModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  public static MLReader<DecisionTreeRegressionModel> read() {
    return new BatchModelReader<>(
        DecisionTreeRegressionModel.read(), BatchDecisionTreeRegressionModel::of);
  }

  public static DecisionTreeRegressionModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    if (TreeColumns.needsSpark(this)) {
      return super.transform(dataset);
    }
    FlatTrees flat =
        Flattener.flatten(
            new DecisionTreeModel[] {this},
            numFeatures(),
            2,
            (leaf, tree) -> new double[] {leaf.prediction(), leaf.impurityStats().calculate()});
    return new TreeColumns(this, dataset, flat)
        .number(getPredictionCol(), sums -> sums[0])
        .number(isDefined(varianceCol()) ? getVarianceCol() : "", sums -> sums[1])
        .withLeaf(getLeafCol());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public DecisionTreeRegressionModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return copyValues(
            new DecisionTreeRegressionModel(uid(), rootNode(), numFeatures()), ParamMap.empty())
        .write();
  }
}
