package dev.lockstep.ml;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.ml.tree.TreeTrainer;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.trees.TreeModels;
import org.apache.spark.ml.classification.DecisionTreeClassificationModel;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/** MLlib's decision tree for classes, fitted on the executors' GPUs. It returns the stock model. */
public class DecisionTreeClassifier
    extends org.apache.spark.ml.classification.DecisionTreeClassifier {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public DecisionTreeClassifier() {
    this(Identifiable.randomUID("dtc"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public DecisionTreeClassifier(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static DecisionTreeClassifier load(String path) {
    return (DecisionTreeClassifier) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.classification.DecisionTreeClassifier> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.classification.DecisionTreeClassifier.class,
        DecisionTreeClassifier::new);
  }

  /** The number of ranks. Models do not keep it. */
  public IntParam ranks() {
    return RankParams.ranks(this);
  }

  /** Lockstep's options, each as {@code key=value}. Models do not keep them. */
  public StringArrayParam options() {
    return RankParams.options(this);
  }

  /** Returns the number of ranks, or 0 for the default. */
  public int getRanks() {
    return RankParams.getRanks(this);
  }

  /** Returns the options that were set here. */
  public String[] getOptions() {
    return RankParams.getOptions(this);
  }

  /** Sets the number of ranks. The default, 0, is that of any Lockstep job. */
  public DecisionTreeClassifier setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public DecisionTreeClassifier setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setRawPredictionCol(String value) {
    super.setRawPredictionCol(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setProbabilityCol(String value) {
    super.setProbabilityCol(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setThresholds(double[] value) {
    super.setThresholds(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setMaxDepth(int value) {
    super.setMaxDepth(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setMaxBins(int value) {
    super.setMaxBins(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setMinInstancesPerNode(int value) {
    super.setMinInstancesPerNode(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setMinWeightFractionPerNode(double value) {
    super.setMinWeightFractionPerNode(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setMinInfoGain(double value) {
    super.setMinInfoGain(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setMaxMemoryInMB(int value) {
    super.setMaxMemoryInMB(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setCacheNodeIds(boolean value) {
    super.setCacheNodeIds(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setCheckpointInterval(int value) {
    super.setCheckpointInterval(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setImpurity(String value) {
    super.setImpurity(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public DecisionTreeClassifier setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public DecisionTreeClassificationModel train(Dataset<?> dataset) {
    return TreeModels.of(this, TreeTrainer.train(this, dataset));
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<DecisionTreeClassificationModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<DecisionTreeClassificationModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** It also takes arrays of floats or doubles as the features. */
  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public DecisionTreeClassifier copy(ParamMap extra) {
    return (DecisionTreeClassifier) super.copy(extra);
  }
}
