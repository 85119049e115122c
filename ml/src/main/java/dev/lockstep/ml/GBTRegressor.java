package dev.lockstep.ml;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.ml.tree.TreeTrainer;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.trees.TreeModels;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.regression.GBTRegressionModel;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * MLlib's gradient-boosted trees for reals, fitted on the executors' GPUs. It returns the stock
 * model.
 */
public class GBTRegressor extends org.apache.spark.ml.regression.GBTRegressor {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public GBTRegressor() {
    this(Identifiable.randomUID("gbtr"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public GBTRegressor(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static GBTRegressor load(String path) {
    return (GBTRegressor) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.regression.GBTRegressor> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.regression.GBTRegressor.class, GBTRegressor::new);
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
  public GBTRegressor setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public GBTRegressor setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public GBTRegressor setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public GBTRegressor setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public GBTRegressor setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public GBTRegressor setMaxDepth(int value) {
    super.setMaxDepth(value);
    return this;
  }

  @Override
  public GBTRegressor setMaxBins(int value) {
    super.setMaxBins(value);
    return this;
  }

  @Override
  public GBTRegressor setMinInstancesPerNode(int value) {
    super.setMinInstancesPerNode(value);
    return this;
  }

  @Override
  public GBTRegressor setMinWeightFractionPerNode(double value) {
    super.setMinWeightFractionPerNode(value);
    return this;
  }

  @Override
  public GBTRegressor setMinInfoGain(double value) {
    super.setMinInfoGain(value);
    return this;
  }

  @Override
  public GBTRegressor setMaxMemoryInMB(int value) {
    super.setMaxMemoryInMB(value);
    return this;
  }

  @Override
  public GBTRegressor setCacheNodeIds(boolean value) {
    super.setCacheNodeIds(value);
    return this;
  }

  @Override
  public GBTRegressor setCheckpointInterval(int value) {
    super.setCheckpointInterval(value);
    return this;
  }

  @Override
  public GBTRegressor setImpurity(String value) {
    super.setImpurity(value);
    return this;
  }

  @Override
  public GBTRegressor setSubsamplingRate(double value) {
    super.setSubsamplingRate(value);
    return this;
  }

  @Override
  public GBTRegressor setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public GBTRegressor setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public GBTRegressor setStepSize(double value) {
    super.setStepSize(value);
    return this;
  }

  @Override
  public GBTRegressor setLossType(String value) {
    super.setLossType(value);
    return this;
  }

  @Override
  public GBTRegressor setFeatureSubsetStrategy(String value) {
    super.setFeatureSubsetStrategy(value);
    return this;
  }

  @Override
  public GBTRegressor setValidationIndicatorCol(String value) {
    super.setValidationIndicatorCol(value);
    return this;
  }

  @Override
  public GBTRegressor setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public GBTRegressionModel train(Dataset<?> dataset) {
    return TreeModels.of(this, TreeTrainer.train(this, dataset));
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<GBTRegressionModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<GBTRegressionModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** It also takes arrays of floats or doubles as the features. */
  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public GBTRegressor copy(ParamMap extra) {
    return (GBTRegressor) super.copy(extra);
  }
}
