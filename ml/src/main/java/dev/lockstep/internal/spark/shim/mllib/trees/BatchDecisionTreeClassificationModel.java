package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.ml.score.FlatTrees;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import org.apache.spark.ml.classification.DecisionTreeClassificationModel;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tree.DecisionTreeModel;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's decision tree for classes, with a faster {@code transform}. It saves as Spark's class.
 */
public final class BatchDecisionTreeClassificationModel extends DecisionTreeClassificationModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchDecisionTreeClassificationModel() {
    this(new DecisionTreeClassificationModel("", TreeColumns.stump(), 0, 2));
  }

  private BatchDecisionTreeClassificationModel(DecisionTreeClassificationModel from) {
    super(from.uid(), from.rootNode(), from.numFeatures(), from.numClasses());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchDecisionTreeClassificationModel of(DecisionTreeClassificationModel from) {
    BatchDecisionTreeClassificationModel model =
        from.copyValues(new BatchDecisionTreeClassificationModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  public static MLReader<DecisionTreeClassificationModel> read() {
    return new BatchModelReader<>(
        DecisionTreeClassificationModel.read(), BatchDecisionTreeClassificationModel::of);
  }

  public static DecisionTreeClassificationModel load(String path) {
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
            numClasses(),
            (leaf, tree) -> leaf.impurityStats().stats());
    DecisionTreeClassificationModel rules =
        copyValues(
            new DecisionTreeClassificationModel(uid(), TreeColumns.stump(), 0, numClasses()),
            ParamMap.empty());
    return new TreeColumns(this, dataset, flat)
        .classes(rules, DenseVector::new, raw -> (double) raw.argmax())
        .withLeaf(getLeafCol());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public DecisionTreeClassificationModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return copyValues(
            new DecisionTreeClassificationModel(uid(), rootNode(), numFeatures(), numClasses()),
            ParamMap.empty())
        .write();
  }
}
