package dev.lockstep.internal.ml.tree;

import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import dev.lockstep.internal.ml.tree.grow.Boosting;
import dev.lockstep.internal.ml.tree.grow.Forest;
import dev.lockstep.internal.ml.tree.grow.GrownTree;
import dev.lockstep.internal.ml.tree.grow.TreeSettings;
import dev.lockstep.internal.ml.tree.ops.BoostingLoss;
import java.util.ArrayList;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.Predictor;
import org.apache.spark.ml.classification.ProbabilisticClassifier;

/**
 * The parameters of any of the six estimators, by name. The traits that they share are private to
 * Spark, and one that an estimator lacks has the value with which it is one plain tree.
 */
record TreeParams(Predictor<?, ?, ?> from) {
  boolean isClassifier() {
    return from instanceof ProbabilisticClassifier<?, ?, ?>;
  }

  boolean isBoosted() {
    return from.hasParam("lossType");
  }

  int trees() {
    return get(isBoosted() ? "maxIter" : "numTrees", 1);
  }

  int maxBins() {
    return get("maxBins", 0);
  }

  String impurity() {
    return word("impurity", "");
  }

  /** Only some versions of Spark have this parameter. */
  boolean prunes() {
    return get("pruneTree", true);
  }

  Columns columns() {
    return new Columns(
        from.getFeaturesCol(),
        from.getLabelCol(),
        isClassifier(),
        get("weightCol", ""),
        true,
        get("validationIndicatorCol", ""),
        "");
  }

  /** {@code classes} is the number that the labels have, or 0. */
  Algorithm<ArrayList<GrownTree>> algorithm(
      int classes, Map<Integer, Integer> arities, SparkContext context) {
    boolean validates = !columns().validation().isEmpty();
    String subsets = word("featureSubsetStrategy", "all");
    if (subsets.equals("auto")) {
      subsets = trees() == 1 || isBoosted() ? "all" : isClassifier() ? "sqrt" : "onethird";
    }
    int interval = get("checkpointInterval", -1);
    TreeSettings settings =
        new TreeSettings(
            trees(),
            isBoosted() ? 0 : classes,
            impurity().equals("entropy"),
            arities,
            get("maxDepth", 0),
            maxBins(),
            get("minInstancesPerNode", 1),
            get("minWeightFractionPerNode", 0.0),
            get("minInfoGain", 0.0),
            subsets,
            get("subsamplingRate", 1.0),
            get("bootstrap", false),
            get("seed", 0L),
            (long) get("maxMemoryInMB", 0) << 20,
            validates || !columns().weight().isEmpty(),
            CheckpointSchedule.Policy.of(isBoosted() ? interval : Math.min(interval, 1), context));
    return isBoosted()
        ? new Boosting(
            settings,
            BoostingLoss.valueOf(word("lossType", "").toUpperCase(Locale.ROOT)),
            get("stepSize", 0.0),
            validates,
            get("validationTol", 0.0))
        : new Forest(settings, Forest.MOST_ENTRIES);
  }

  private String word(String name, String absent) {
    return get(name, absent).toLowerCase(Locale.ROOT);
  }

  @SuppressWarnings("unchecked") // Each caller knows its parameter's type.
  private <T> T get(String name, T absent) {
    return from.hasParam(name) && from.isDefined(from.getParam(name))
        ? (T) from.getOrDefault(from.getParam(name))
        : absent;
  }
}
