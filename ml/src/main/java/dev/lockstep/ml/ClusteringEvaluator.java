package dev.lockstep.ml;

import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.silhouette.SilhouetteRunner;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's silhouette, computed on the executors' GPUs. It loads the rows as a fit does, and takes
 * vectors or arrays.
 */
public class ClusteringEvaluator extends org.apache.spark.ml.evaluation.ClusteringEvaluator {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public ClusteringEvaluator() {
    this(Identifiable.randomUID("cluEval"));
  }

  /** Makes one with this id. */
  public ClusteringEvaluator(String uid) {
    super(uid);
  }

  /** Loads one that was saved, also by the stock class. */
  public static ClusteringEvaluator load(String path) {
    return (ClusteringEvaluator) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.evaluation.ClusteringEvaluator> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.evaluation.ClusteringEvaluator.class, ClusteringEvaluator::new);
  }

  /** The number of ranks. */
  public IntParam ranks() {
    return RankParams.ranks(this);
  }

  /** Lockstep's options, each as {@code key=value}. */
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
  public ClusteringEvaluator setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public ClusteringEvaluator setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public ClusteringEvaluator setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public ClusteringEvaluator setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public ClusteringEvaluator setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public ClusteringEvaluator setMetricName(String value) {
    super.setMetricName(value);
    return this;
  }

  @Override
  public ClusteringEvaluator setDistanceMeasure(String value) {
    super.setDistanceMeasure(value);
    return this;
  }

  @Override
  public double evaluate(Dataset<?> dataset) {
    return SilhouetteRunner.evaluate(this, dataset);
  }

  @Override
  public ClusteringEvaluator copy(ParamMap extra) {
    return (ClusteringEvaluator) super.copy(extra);
  }
}
