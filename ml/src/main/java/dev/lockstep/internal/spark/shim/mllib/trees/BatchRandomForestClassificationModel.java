package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.ml.score.FlatTrees;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import org.apache.spark.ml.classification.DecisionTreeClassificationModel;
import org.apache.spark.ml.classification.RandomForestClassificationModel;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's random forest for classes, with a faster {@code transform}. It saves as Spark's class.
 */
public final class BatchRandomForestClassificationModel extends RandomForestClassificationModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchRandomForestClassificationModel() {
    this(new RandomForestClassificationModel("", stumps(), 0, 2));
  }

  private BatchRandomForestClassificationModel(RandomForestClassificationModel from) {
    super(from.uid(), from.trees(), from.numFeatures(), from.numClasses());
  }

  /** Returns a copy with the same parameters, parent and summary. */
  public static BatchRandomForestClassificationModel of(RandomForestClassificationModel from) {
    BatchRandomForestClassificationModel model =
        from.copyValues(new BatchRandomForestClassificationModel(from), ParamMap.empty());
    model.setParent(from.parent());
    model.setSummary(from.trainingSummary());
    return model;
  }

  public static MLReader<RandomForestClassificationModel> read() {
    return new BatchModelReader<>(
        RandomForestClassificationModel.read(), BatchRandomForestClassificationModel::of);
  }

  public static RandomForestClassificationModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    if (TreeColumns.needsSpark(this)) {
      return super.transform(dataset);
    }
    FlatTrees flat =
        Flattener.flatten(
            trees(),
            numFeatures(),
            numClasses(),
            (leaf, tree) -> shares(leaf.impurityStats().stats()));
    RandomForestClassificationModel rules =
        copyValues(
            new RandomForestClassificationModel(uid(), stumps(), 0, numClasses()),
            ParamMap.empty());
    return new TreeColumns(this, dataset, flat)
        .classes(rules, DenseVector::new, rules::raw2prediction)
        .withLeaves(getLeafCol());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public RandomForestClassificationModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return copyValues(
            new RandomForestClassificationModel(uid(), trees(), numFeatures(), numClasses()),
            ParamMap.empty())
        .write();
  }

  private static double[] shares(double[] weights) {
    double total = 0;
    for (double weight : weights) {
      total += weight;
    }
    double[] shares = new double[weights.length];
    for (int i = 0; total != 0 && i < shares.length; i++) {
      shares[i] = weights[i] / total;
    }
    return shares;
  }

  private static DecisionTreeClassificationModel[] stumps() {
    return new DecisionTreeClassificationModel[] {
      new DecisionTreeClassificationModel("", TreeColumns.stump(), 0, 2)
    };
  }
}
