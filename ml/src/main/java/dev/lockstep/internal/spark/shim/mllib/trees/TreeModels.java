package dev.lockstep.internal.spark.shim.mllib.trees;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.ml.classification.DecisionTreeClassificationModel;
import org.apache.spark.ml.classification.DecisionTreeClassifier;
import org.apache.spark.ml.classification.GBTClassificationModel;
import org.apache.spark.ml.classification.GBTClassifier;
import org.apache.spark.ml.classification.RandomForestClassificationModel;
import org.apache.spark.ml.classification.RandomForestClassifier;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.regression.DecisionTreeRegressionModel;
import org.apache.spark.ml.regression.DecisionTreeRegressor;
import org.apache.spark.ml.regression.GBTRegressionModel;
import org.apache.spark.ml.regression.GBTRegressor;
import org.apache.spark.ml.regression.RandomForestRegressionModel;
import org.apache.spark.ml.regression.RandomForestRegressor;
import org.apache.spark.ml.tree.Node;
import org.apache.spark.ml.util.MetadataUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructField;
import scala.collection.JavaConverters;

/**
 * The private constructors of the models. Each model, and each tree in it, gets its estimator's
 * parameters.
 */
public final class TreeModels {
  private TreeModels() {}

  /** The roots of some trees, and the numbers of features and classes of the rows that they fit. */
  public record Roots(List<Node> nodes, int features, int classes) {}

  /** Returns the number of categories of each feature to which the metadata gives any. */
  public static Map<Integer, Integer> arities(Dataset<?> dataset, String features) {
    StructField field = dataset.select(features).schema().fields()[0];
    Map<Integer, Integer> arities = new TreeMap<>();
    if (field.dataType().equals(SQLDataTypes.VectorType())) {
      JavaConverters.mapAsJavaMap(MetadataUtils.getCategoricalFeatures(field))
          .forEach((feature, arity) -> arities.put((Integer) feature, (Integer) arity));
    }
    return arities;
  }

  public static DecisionTreeClassificationModel of(DecisionTreeClassifier from, Roots roots) {
    return like(
        from,
        BatchDecisionTreeClassificationModel.of(
            new DecisionTreeClassificationModel(
                from.uid(), roots.nodes.get(0), roots.features, roots.classes)));
  }

  public static DecisionTreeRegressionModel of(DecisionTreeRegressor from, Roots roots) {
    return like(
        from,
        BatchDecisionTreeRegressionModel.of(
            new DecisionTreeRegressionModel(from.uid(), roots.nodes.get(0), roots.features)));
  }

  public static RandomForestClassificationModel of(RandomForestClassifier from, Roots roots) {
    DecisionTreeClassificationModel[] trees =
        roots.nodes.parallelStream()
            .map(
                root ->
                    like(
                        from,
                        new DecisionTreeClassificationModel(root, roots.features, roots.classes)))
            .toArray(DecisionTreeClassificationModel[]::new);
    return like(
        from,
        BatchRandomForestClassificationModel.of(
            new RandomForestClassificationModel(from.uid(), trees, roots.features, roots.classes)));
  }

  public static RandomForestRegressionModel of(RandomForestRegressor from, Roots roots) {
    return like(
        from,
        BatchRandomForestRegressionModel.of(
            new RandomForestRegressionModel(from.uid(), regressions(from, roots), roots.features)));
  }

  public static GBTClassificationModel of(GBTClassifier from, Roots roots) {
    return like(
        from,
        BatchGBTClassificationModel.of(
            new GBTClassificationModel(
                from.uid(),
                regressions(from, roots),
                weights(roots, from.getStepSize()),
                roots.features,
                2)));
  }

  public static GBTRegressionModel of(GBTRegressor from, Roots roots) {
    return like(
        from,
        BatchGBTRegressionModel.of(
            new GBTRegressionModel(
                from.uid(),
                regressions(from, roots),
                weights(roots, from.getStepSize()),
                roots.features)));
  }

  private static DecisionTreeRegressionModel[] regressions(Params from, Roots roots) {
    return roots.nodes.parallelStream()
        .map(root -> like(from, new DecisionTreeRegressionModel(root, roots.features)))
        .toArray(DecisionTreeRegressionModel[]::new);
  }

  private static double[] weights(Roots roots, double stepSize) {
    return IntStream.range(0, roots.nodes.size())
        .mapToDouble(tree -> tree == 0 ? 1 : stepSize)
        .toArray();
  }

  /** Spark finds each new model's parameters by reflection, which takes milliseconds. */
  private static <M extends Params> M like(Params from, M model) {
    return from.copyValues(model, ParamMap.empty());
  }
}
