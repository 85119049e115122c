package dev.lockstep.ml;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.svc.SvcTrainer;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * MLlib's linear support vector classifier, fitted on the executors' GPUs. It returns the stock
 * model.
 */
public class LinearSVC extends org.apache.spark.ml.classification.LinearSVC {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public LinearSVC() {
    this(Identifiable.randomUID("linearsvc"));
  }

  /** Makes one with this id. */
  public LinearSVC(String uid) {
    super(uid);
  }

  /** Loads one that was saved, also by the stock class. */
  public static LinearSVC load(String path) {
    return (LinearSVC) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.classification.LinearSVC> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.classification.LinearSVC.class, LinearSVC::new);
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
  public LinearSVC setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public LinearSVC setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public LinearSVC setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public LinearSVC setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public LinearSVC setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public LinearSVC setRegParam(double value) {
    super.setRegParam(value);
    return this;
  }

  @Override
  public LinearSVC setFitIntercept(boolean value) {
    super.setFitIntercept(value);
    return this;
  }

  @Override
  public LinearSVC setStandardization(boolean value) {
    super.setStandardization(value);
    return this;
  }

  @Override
  public LinearSVC setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public LinearSVC setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public LinearSVC setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public LinearSVC setAggregationDepth(int value) {
    super.setAggregationDepth(value);
    return this;
  }

  @Override
  public LinearSVC setMaxBlockSizeInMB(double value) {
    super.setMaxBlockSizeInMB(value);
    return this;
  }

  @Override
  public LinearSVC setRawPredictionCol(String value) {
    super.setRawPredictionCol(value);
    return this;
  }

  @Override
  public LinearSVC setThreshold(double value) {
    super.setThreshold(value);
    return this;
  }

  @Override
  public LinearSVCModel train(Dataset<?> dataset) {
    return SvcTrainer.train(this, dataset);
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<LinearSVCModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<LinearSVCModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** It also takes arrays of floats or doubles as the features. */
  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public LinearSVC copy(ParamMap extra) {
    return (LinearSVC) super.copy(extra);
  }
}
