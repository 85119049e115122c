package dev.lockstep.ml;

import dev.lockstep.internal.ml.kmeans.KMeansTrainer;
import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * MLlib's k-means, fitted on the executors' GPUs. It returns the stock model, and starts from the
 * centres that MLlib would for the same seed and partitions.
 */
public class KMeans extends org.apache.spark.ml.clustering.KMeans {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public KMeans() {
    this(Identifiable.randomUID("kmeans"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public KMeans(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static KMeans load(String path) {
    return (KMeans) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.clustering.KMeans> read() {
    return new EstimatorReader<>(org.apache.spark.ml.clustering.KMeans.class, KMeans::new);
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
  public KMeans setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public KMeans setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public KMeans setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public KMeans setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public KMeans setK(int value) {
    super.setK(value);
    return this;
  }

  @Override
  public KMeans setInitMode(String value) {
    super.setInitMode(value);
    return this;
  }

  @Override
  public KMeans setInitSteps(int value) {
    super.setInitSteps(value);
    return this;
  }

  @Override
  public KMeans setDistanceMeasure(String value) {
    super.setDistanceMeasure(value);
    return this;
  }

  @Override
  public KMeans setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public KMeans setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public KMeans setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public KMeans setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public KMeans setSolver(String value) {
    super.setSolver(value);
    return this;
  }

  @Override
  public KMeans setMaxBlockSizeInMB(double value) {
    super.setMaxBlockSizeInMB(value);
    return this;
  }

  /**
   * Sets the parameter of that name, which only newer Sparks have. It has no effect on this fit.
   */
  public KMeans setIntermediateStorageLevel(String value) {
    set("intermediateStorageLevel", value);
    return this;
  }

  @Override
  public KMeansModel fit(Dataset<?> dataset) {
    transformSchema(dataset.schema(), true);
    return KMeansTrainer.train(this, dataset);
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<KMeansModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<KMeansModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** It also takes arrays of floats or doubles as the features. */
  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getFeaturesCol(), super::transformSchema);
  }

  @Override
  public KMeans copy(ParamMap extra) {
    return (KMeans) super.copy(extra);
  }
}
