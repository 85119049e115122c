package dev.lockstep.ml;

import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.ml.tuning.Validators;
import dev.lockstep.internal.spark.shim.mllib.tuning.ValidatorReader;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's validation on one split, with the same rows for the same seed. It fits a Pipeline's
 * stages once for all points of the grid that agree on them, and with Lockstep's estimators and
 * evaluators it loads and scores the rows once for those points. It returns the stock model.
 */
public class TrainValidationSplit extends org.apache.spark.ml.tuning.TrainValidationSplit {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public TrainValidationSplit() {
    this(Identifiable.randomUID("tvs"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public TrainValidationSplit(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static TrainValidationSplit load(String path) {
    return (TrainValidationSplit) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.tuning.TrainValidationSplit> read() {
    return new ValidatorReader<>(
        org.apache.spark.ml.tuning.TrainValidationSplit.class, TrainValidationSplit::new);
  }

  @Override
  public TrainValidationSplit setEstimator(Estimator<?> value) {
    super.setEstimator(value);
    return this;
  }

  @Override
  public TrainValidationSplit setEstimatorParamMaps(ParamMap[] value) {
    super.setEstimatorParamMaps(value);
    return this;
  }

  @Override
  public TrainValidationSplit setEvaluator(Evaluator value) {
    super.setEvaluator(value);
    return this;
  }

  @Override
  public TrainValidationSplit setTrainRatio(double value) {
    super.setTrainRatio(value);
    return this;
  }

  @Override
  public TrainValidationSplit setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public TrainValidationSplit setParallelism(int value) {
    super.setParallelism(value);
    return this;
  }

  @Override
  public TrainValidationSplit setCollectSubModels(boolean value) {
    super.setCollectSubModels(value);
    return this;
  }

  @Override
  public TrainValidationSplitModel fit(Dataset<?> dataset) {
    transformSchema(dataset.schema(), true);
    return Validators.fit(this, dataset);
  }

  @Override
  public TrainValidationSplit copy(ParamMap extra) {
    return (TrainValidationSplit) super.copy(extra);
  }
}
