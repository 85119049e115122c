package dev.lockstep.internal.ml.tree;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.tree.gpu.TreeKernels;
import dev.lockstep.internal.ml.tree.grow.GrownTree;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.spark.shim.mllib.models.ClassifierModels;
import dev.lockstep.internal.spark.shim.mllib.trees.TreeModels;
import dev.lockstep.internal.spark.shim.mllib.trees.TreeNodes;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.ml.Predictor;
import org.apache.spark.ml.classification.ProbabilisticClassifier;
import org.apache.spark.ml.tree.Node;
import org.apache.spark.ml.tree.Split;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * The trainer of all six estimators. It reads the parameters, checks the input, grows the trees,
 * and makes MLlib's nodes of them.
 */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class TreeTrainer {
  /** As in MLlib, more classes than this must be declared, since they are usually a mistake. */
  private static final int MAX_UNDECLARED_CLASSES = 100;

  /** What one of Spark's nodes takes beside its statistics. */
  private static final int NODE_BYTES = 160;

  private final TreeParams params;
  private final Map<Integer, Integer> arities;
  private final String impurity;
  private final boolean prunes;

  private TreeTrainer(TreeParams params, Map<Integer, Integer> arities) {
    this.params = params;
    this.arities = arities;
    this.impurity = params.impurity();
    this.prunes = params.prunes();
  }

  public static TreeModels.Roots train(Predictor<?, ?, ?> from, Dataset<?> dataset) {
    TreeTrainer trainer =
        new TreeTrainer(new TreeParams(from), TreeModels.arities(dataset, from.getFeaturesCol()));
    trainer.checkParameters();
    return trainer.train(dataset);
  }

  private void checkParameters() {
    if (params.trees() < 1) {
      throw new IllegalArgumentException("maxIter is 0, but boosting needs at least one tree.");
    }
    if (params.maxBins() > Binning.MAX_BINS) {
      throw new IllegalArgumentException(
          "maxBins is %d, but a feature can have at most %d bins. Lower it."
              .formatted(params.maxBins(), Binning.MAX_BINS));
    }
    arities.forEach(
        (feature, arity) -> {
          if (arity > params.maxBins()) {
            throw new IllegalArgumentException(
                "Feature %d of column '%s' has %d categories, but maxBins is %d. Raise maxBins, or drop the feature."
                    .formatted(feature, params.columns().features(), arity, params.maxBins()));
          }
        });
  }

  private TreeModels.Roots train(Dataset<?> dataset) {
    Columns columns = params.columns();
    boolean boosted = params.isBoosted();
    try (FitRunner runner =
        FitRunner.on(
            marked(dataset),
            columns,
            params.from(),
            0,
            (passes, classes) -> TreeKernels.precompile(passes, boosted))) {
      if (!columns.validation().isEmpty() && runner.stats().weight() == 0) {
        throw new IllegalArgumentException(
            "Column '%s' leaves no row of a positive weight to train on. It must be false for some."
                .formatted(columns.validation()));
      }
      runner.checkWeighted(columns);
      int classes = params.isClassifier() ? classes(dataset, runner.stats().classes()) : 0;
      List<GrownTree> trees =
          runner.run(params.algorithm(classes, arities, dataset.sparkSession().sparkContext()));
      runner.releaseRows();
      long nodes = trees.stream().mapToLong(GrownTree::size).sum();
      double bytes =
          (double) (nodes * NODE_BYTES + trees.stream().mapToLong(GrownTree::bytes).sum());
      runner.reserve(
          new Footprint(
              "A model of %d nodes".formatted(nodes),
              "lower maxDepth or the number of trees",
              0,
              0,
              0,
              0,
              0,
              0,
              bytes));
      return new TreeModels.Roots(
          trees.parallelStream().map(tree -> node(tree, 0)).toList(),
          runner.stats().features(),
          classes);
    }
  }

  /** As in MLlib, a row whose mark is null neither trains nor validates. */
  private Dataset<?> marked(Dataset<?> dataset) {
    String name = params.columns().validation();
    if (name.isEmpty()) {
      return dataset;
    }
    DataType type = dataset.select(name).schema().fields()[0].dataType();
    if (!type.equals(DataTypes.BooleanType)) {
      throw new IllegalArgumentException(
          "Column '%s' has the type %s, but validationIndicatorCol needs booleans. Cast it."
              .formatted(name, type.simpleString()));
    }
    return dataset.where(functions.col(name).isNotNull());
  }

  private int classes(Dataset<?> dataset, int seen) {
    String label = params.columns().label();
    int classes = params.isBoosted() ? 2 : ClassifierModels.classes(dataset, label, seen);
    if (seen > classes) {
      throw new IllegalArgumentException(
          "Column '%s' has the label %d.0, but boosted trees take only 0 and 1. Use RandomForestClassifier or OneVsRest."
              .formatted(label, seen - 1));
    }
    if (seen > MAX_UNDECLARED_CLASSES && ClassifierModels.classes(dataset, label, 0) == 0) {
      throw new IllegalArgumentException(
          "Column '%s' has the label %d.0, and no metadata. If there really are more than %d classes, make the labels with StringIndexer."
              .formatted(label, seen - 1, MAX_UNDECLARED_CLASSES));
    }
    ClassifierModels.checkThresholds((ProbabilisticClassifier<?, ?, ?>) params.from(), classes);
    return classes;
  }

  private Node node(GrownTree tree, int node) {
    TreeNodes.Rows rows = new TreeNodes.Rows(impurity, tree.statsOf(node), tree.rows()[node]);
    int left = tree.lefts()[node];
    return left == 0
        ? TreeNodes.leaf(rows, tree.gains()[node] == Double.NEGATIVE_INFINITY)
        : TreeNodes.fork(
            rows,
            tree.gains()[node],
            split(tree, node),
            node(tree, left),
            node(tree, left + 1),
            prunes);
  }

  private Split split(GrownTree tree, int node) {
    int feature = tree.features()[node];
    Integer arity = arities.get(feature);
    return arity == null
        ? TreeNodes.atThreshold(feature, tree.thresholds()[node])
        : TreeNodes.byCategory(
            feature,
            IntStream.range(0, arity)
                .filter(category -> tree.goesLeft(node, category))
                .asDoubleStream()
                .toArray(),
            arity);
  }
}
