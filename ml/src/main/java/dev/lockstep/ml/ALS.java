package dev.lockstep.ml;

import dev.lockstep.internal.ml.als.AlsTrainer;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's alternating least squares, fitted on the executors' GPUs. It returns the stock model, and
 * starts from the factors that MLlib would for the same seed and numbers of blocks.
 */
public class ALS extends org.apache.spark.ml.recommendation.ALS {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public ALS() {
    this(Identifiable.randomUID("als"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public ALS(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static ALS load(String path) {
    return (ALS) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.recommendation.ALS> read() {
    return new EstimatorReader<>(org.apache.spark.ml.recommendation.ALS.class, ALS::new);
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
  public ALS setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public ALS setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public ALS setRank(int value) {
    super.setRank(value);
    return this;
  }

  @Override
  public ALS setNumUserBlocks(int value) {
    super.setNumUserBlocks(value);
    return this;
  }

  @Override
  public ALS setNumItemBlocks(int value) {
    super.setNumItemBlocks(value);
    return this;
  }

  @Override
  public ALS setNumBlocks(int value) {
    super.setNumBlocks(value);
    return this;
  }

  @Override
  public ALS setImplicitPrefs(boolean value) {
    super.setImplicitPrefs(value);
    return this;
  }

  @Override
  public ALS setAlpha(double value) {
    super.setAlpha(value);
    return this;
  }

  @Override
  public ALS setUserCol(String value) {
    super.setUserCol(value);
    return this;
  }

  @Override
  public ALS setItemCol(String value) {
    super.setItemCol(value);
    return this;
  }

  @Override
  public ALS setRatingCol(String value) {
    super.setRatingCol(value);
    return this;
  }

  @Override
  public ALS setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public ALS setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public ALS setRegParam(double value) {
    super.setRegParam(value);
    return this;
  }

  @Override
  public ALS setNonnegative(boolean value) {
    super.setNonnegative(value);
    return this;
  }

  @Override
  public ALS setCheckpointInterval(int value) {
    super.setCheckpointInterval(value);
    return this;
  }

  @Override
  public ALS setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public ALS setIntermediateStorageLevel(String value) {
    super.setIntermediateStorageLevel(value);
    return this;
  }

  @Override
  public ALS setFinalStorageLevel(String value) {
    super.setFinalStorageLevel(value);
    return this;
  }

  @Override
  public ALS setColdStartStrategy(String value) {
    super.setColdStartStrategy(value);
    return this;
  }

  @Override
  public ALS setBlockSize(int value) {
    super.setBlockSize(value);
    return this;
  }

  @Override
  public ALSModel fit(Dataset<?> dataset) {
    transformSchema(dataset.schema());
    return AlsTrainer.train(this, dataset);
  }

  @Override
  public ALS copy(ParamMap extra) {
    return (ALS) super.copy(extra);
  }
}
