package dev.lockstep.ml;

import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.ml.tuning.Validators;
import dev.lockstep.internal.spark.shim.mllib.tuning.ValidatorReader;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's cross-validation, with the same folds for the same seed. It fits a Pipeline's stages once
 * for all points of the grid that agree on them, and with Lockstep's estimators and evaluators it
 * loads and scores the rows once for those points. It returns the stock model.
 */
public class CrossValidator extends org.apache.spark.ml.tuning.CrossValidator {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public CrossValidator() {
    this(Identifiable.randomUID("cv"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public CrossValidator(String uid) {
    super(uid);
    // Spark's default is the hash of the class's name, which a change of import must not change.
    setDefault(seed(), (long) StockClass.of(getClass()).getName().hashCode());
  }

  /** Loads one that was saved, also by the stock class. */
  public static CrossValidator load(String path) {
    return (CrossValidator) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.tuning.CrossValidator> read() {
    return new ValidatorReader<>(
        org.apache.spark.ml.tuning.CrossValidator.class, CrossValidator::new);
  }

  @Override
  public CrossValidator setEstimator(Estimator<?> value) {
    super.setEstimator(value);
    return this;
  }

  @Override
  public CrossValidator setEstimatorParamMaps(ParamMap[] value) {
    super.setEstimatorParamMaps(value);
    return this;
  }

  @Override
  public CrossValidator setEvaluator(Evaluator value) {
    super.setEvaluator(value);
    return this;
  }

  @Override
  public CrossValidator setNumFolds(int value) {
    super.setNumFolds(value);
    return this;
  }

  @Override
  public CrossValidator setFoldCol(String value) {
    super.setFoldCol(value);
    return this;
  }

  @Override
  public CrossValidator setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public CrossValidator setParallelism(int value) {
    super.setParallelism(value);
    return this;
  }

  @Override
  public CrossValidator setCollectSubModels(boolean value) {
    super.setCollectSubModels(value);
    return this;
  }

  @Override
  public CrossValidatorModel fit(Dataset<?> dataset) {
    transformSchema(dataset.schema(), true);
    return Validators.fit(this, dataset);
  }

  @Override
  public CrossValidator copy(ParamMap extra) {
    return (CrossValidator) super.copy(extra);
  }
}
