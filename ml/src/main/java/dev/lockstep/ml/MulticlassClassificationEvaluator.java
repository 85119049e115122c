package dev.lockstep.ml;

import dev.lockstep.internal.ml.metrics.MulticlassMetric;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's multiclass evaluator, which reads only the columns that its metric needs. It needs no
 * GPU.
 */
public class MulticlassClassificationEvaluator
    extends org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public MulticlassClassificationEvaluator() {
    this(Identifiable.randomUID("mcEval"));
  }

  /** Makes one with this id. */
  public MulticlassClassificationEvaluator(String uid) {
    super(uid);
  }

  /** Loads one that was saved, also by the stock class. */
  public static MulticlassClassificationEvaluator load(String path) {
    return (MulticlassClassificationEvaluator) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator.class,
        MulticlassClassificationEvaluator::new);
  }

  @Override
  public MulticlassClassificationEvaluator setMetricName(String value) {
    super.setMetricName(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setProbabilityCol(String value) {
    super.setProbabilityCol(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setMetricLabel(double value) {
    super.setMetricLabel(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setBeta(double value) {
    super.setBeta(value);
    return this;
  }

  @Override
  public MulticlassClassificationEvaluator setEps(double value) {
    super.setEps(value);
    return this;
  }

  @Override
  public double evaluate(Dataset<?> dataset) {
    return new MulticlassMetric(this).evaluate(dataset, uid());
  }

  @Override
  public MulticlassClassificationEvaluator copy(ParamMap extra) {
    return (MulticlassClassificationEvaluator) super.copy(extra);
  }
}
