package dev.lockstep.ml;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.mixture.MixtureTrainer;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import org.apache.spark.ml.clustering.GaussianMixtureModel;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * MLlib's Gaussian mixture, fitted on the executors' GPUs. It returns the stock model, and starts
 * where MLlib would for the same seed and partitions.
 */
public class GaussianMixture extends org.apache.spark.ml.clustering.GaussianMixture {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public GaussianMixture() {
    this(Identifiable.randomUID("GaussianMixture"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public GaussianMixture(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static GaussianMixture load(String path) {
    return (GaussianMixture) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.clustering.GaussianMixture> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.clustering.GaussianMixture.class, GaussianMixture::new);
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
  public GaussianMixture setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public GaussianMixture setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public GaussianMixture setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public GaussianMixture setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public GaussianMixture setProbabilityCol(String value) {
    super.setProbabilityCol(value);
    return this;
  }

  @Override
  public GaussianMixture setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public GaussianMixture setK(int value) {
    super.setK(value);
    return this;
  }

  @Override
  public GaussianMixture setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public GaussianMixture setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public GaussianMixture setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public GaussianMixture setAggregationDepth(int value) {
    super.setAggregationDepth(value);
    return this;
  }

  @Override
  public GaussianMixtureModel fit(Dataset<?> dataset) {
    transformSchema(dataset.schema(), true);
    return MixtureTrainer.train(this, dataset);
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<GaussianMixtureModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<GaussianMixtureModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** It also takes arrays of floats or doubles as the features. */
  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public GaussianMixture copy(ParamMap extra) {
    return (GaussianMixture) super.copy(extra);
  }
}
