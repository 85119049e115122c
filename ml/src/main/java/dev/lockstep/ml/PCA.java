package dev.lockstep.ml;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.pca.PcaTrainer;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * MLlib's principal component analysis, fitted on the executors' GPUs. It returns the stock model.
 */
public class PCA extends org.apache.spark.ml.feature.PCA {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public PCA() {
    this(Identifiable.randomUID("pca"));
  }

  /** Makes one with this id. */
  public PCA(String uid) {
    super(uid);
  }

  /** Loads one that was saved, also by the stock class. */
  public static PCA load(String path) {
    return (PCA) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.feature.PCA> read() {
    return new EstimatorReader<>(org.apache.spark.ml.feature.PCA.class, PCA::new);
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
  public PCA setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets one option. Its default is the Spark setting {@code spark.lockstep.<key>}. */
  public PCA setOption(String key, String value) {
    RankParams.setOption(this, key, value);
    return this;
  }

  @Override
  public PCA setInputCol(String value) {
    super.setInputCol(value);
    return this;
  }

  @Override
  public PCA setOutputCol(String value) {
    super.setOutputCol(value);
    return this;
  }

  @Override
  public PCA setK(int value) {
    super.setK(value);
    return this;
  }

  @Override
  public PCAModel fit(Dataset<?> dataset) {
    transformSchema(dataset.schema(), true);
    return PcaTrainer.train(this, dataset);
  }

  /** Fits a model for each map, and loads the rows once. */
  @Override
  public scala.collection.Seq<PCAModel> fit(
      Dataset<?> dataset, scala.collection.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** The same, as Scala 2.13 declares it. */
  public scala.collection.immutable.Seq<PCAModel> fit(
      Dataset<?> dataset, scala.collection.immutable.Seq<ParamMap> maps) {
    return FitScope.fitAll(this, dataset, maps);
  }

  /** It also takes arrays of floats or doubles as the features. */
  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getInputCol(), super::transformSchema);
  }

  @Override
  public PCA copy(ParamMap extra) {
    return (PCA) super.copy(extra);
  }
}
