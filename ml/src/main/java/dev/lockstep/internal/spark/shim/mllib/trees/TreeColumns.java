package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.ml.score.FlatTrees;
import dev.lockstep.internal.ml.score.LeafSums;
import dev.lockstep.internal.ml.score.RowFunction;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import java.util.stream.IntStream;
import org.apache.spark.ml.PredictionModel;
import org.apache.spark.ml.classification.ProbabilisticClassificationModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.regression.DecisionTreeRegressionModel;
import org.apache.spark.ml.tree.LeafNode;
import org.apache.spark.ml.tree.Node;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;

/** The columns that a model of trees adds. Their functions hold flat trees, and none of Spark's. */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own queries.
final class TreeColumns {
  private final ModelColumns columns;
  private final FlatTrees trees;
  private final Input features;

  TreeColumns(PredictionModel<Vector, ?> model, Dataset<?> dataset, FlatTrees trees) {
    this.columns = new ModelColumns(model, dataset);
    this.trees = trees;
    this.features = Input.column(model.getFeaturesCol(), trees.features());
  }

  /**
   * Returns whether Spark's own transform must run: for its error, or since the length is unknown.
   */
  static boolean needsSpark(PredictionModel<Vector, ?> model) {
    return model.numFeatures() < 0
        || (model instanceof ProbabilisticClassificationModel<?, ?> classifier
            && model.isDefined(classifier.thresholds())
            && classifier.getThresholds().length != classifier.numClasses());
  }

  /** Returns a tree without a split, for a model of which only the parameters are needed. */
  static Node stump() {
    return new LeafNode(0, 0, null);
  }

  TreeColumns number(String name, LeafSums.Finish<Double> finish) {
    if (!name.isEmpty()) {
      columns.add(name, features, new LeafSums<>(trees, finish), DataTypes.DoubleType);
    }
    return this;
  }

  /**
   * Adds a classifier's three columns.
   *
   * @param rules a model with the same parameters, whose trees do not matter
   * @param alone the prediction for raw scores if there is no other column, where Spark's can
   *     differ
   */
  TreeColumns classes(
      ProbabilisticClassificationModel<Vector, ?> rules,
      LeafSums.Finish<Vector> scores,
      RowFunction<Double> alone) {
    String raw = rules.getRawPredictionCol();
    String probability = rules.getProbabilityCol();
    LeafSums<Vector> function = new LeafSums<>(trees, scores);
    if (!raw.isEmpty()) {
      columns.add(raw, features, function, ModelColumns.VECTOR);
    }
    Input margins =
        raw.isEmpty()
            ? columns.through(features, function, rules.numClasses())
            : Input.column(raw, rules.numClasses());
    if (!probability.isEmpty()) {
      columns.add(probability, margins, rules::raw2probability, ModelColumns.VECTOR);
    }
    if (rules.getPredictionCol().isEmpty()) {
      return this;
    }
    if (raw.isEmpty() && !probability.isEmpty()) {
      columns.add(
          rules.getPredictionCol(),
          Input.column(probability, rules.numClasses()),
          rules::probability2prediction,
          DataTypes.DoubleType);
    } else {
      columns.add(
          rules.getPredictionCol(),
          margins,
          raw.isEmpty() ? alone : rules::raw2prediction,
          DataTypes.DoubleType);
    }
    return this;
  }

  /** Adds the number of the one tree's leaf. */
  Dataset<Row> withLeaf(String name) {
    FlatTrees tree = trees;
    return name.isEmpty()
        ? columns.result()
        : columns
            .add(name, features, row -> (double) tree.leaf(0, row), DataTypes.DoubleType)
            .result();
  }

  /** Adds a vector with the number of each tree's leaf. */
  Dataset<Row> withLeaves(String name) {
    FlatTrees all = trees;
    int[] firsts = IntStream.range(0, all.roots().length).map(all::firstLeaf).toArray();
    RowFunction<Vector> leaves =
        row ->
            Vectors.dense(
                IntStream.range(0, firsts.length)
                    .mapToDouble(tree -> all.leaf(tree, row) - firsts[tree])
                    .toArray());
    return name.isEmpty()
        ? columns.result()
        : columns.add(name, features, leaves, ModelColumns.VECTOR).result();
  }

  static DecisionTreeRegressionModel[] regressionStumps() {
    return new DecisionTreeRegressionModel[] {new DecisionTreeRegressionModel("", stump(), 0)};
  }
}
