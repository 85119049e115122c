package dev.lockstep.ml;

import dev.lockstep.internal.ml.glm.GlmTrainer;
import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.regression.GeneralizedLinearRegressionModel;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's generalized linear regression, fitted on the executors' GPUs. It returns the stock model,
 * with its summary.
 */
public class GeneralizedLinearRegression
    extends org.apache.spark.ml.regression.GeneralizedLinearRegression {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public GeneralizedLinearRegression() {
    this(Identifiable.randomUID("glm"));
  }

  /** Makes one with this id. */
  public GeneralizedLinearRegression(String uid) {
    super(uid);
  }

  /** Loads one that was saved, also by the stock class. */
  public static GeneralizedLinearRegression load(String path) {
    return (GeneralizedLinearRegression) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.regression.GeneralizedLinearRegression> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.regression.GeneralizedLinearRegression.class,
        GeneralizedLinearRegression::new);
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
  public GeneralizedLinearRegression setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public GeneralizedLinearRegression setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setFamily(String value) {
    super.setFamily(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setVariancePower(double value) {
    super.setVariancePower(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setLink(String value) {
    super.setLink(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setLinkPower(double value) {
    super.setLinkPower(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setFitIntercept(boolean value) {
    super.setFitIntercept(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setRegParam(double value) {
    super.setRegParam(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setOffsetCol(String value) {
    super.setOffsetCol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setSolver(String value) {
    super.setSolver(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setLinkPredictionCol(String value) {
    super.setLinkPredictionCol(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegression setAggregationDepth(int value) {
    super.setAggregationDepth(value);
    return this;
  }

  @Override
  public GeneralizedLinearRegressionModel train(Dataset<?> dataset) {
    return GlmTrainer.train(this, dataset);
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<GeneralizedLinearRegressionModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<GeneralizedLinearRegressionModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  @Override
  public GeneralizedLinearRegression copy(ParamMap extra) {
    return (GeneralizedLinearRegression) super.copy(extra);
  }
}
