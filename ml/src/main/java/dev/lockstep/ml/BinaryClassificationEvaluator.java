package dev.lockstep.ml;

import dev.lockstep.internal.ml.metrics.BinaryMetric;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's binary evaluator, which reads its input once and sorts it as arrays. It needs no GPU.
 * With {@code numBins}, it gives what MLlib gives for an input of one partition.
 */
public class BinaryClassificationEvaluator
    extends org.apache.spark.ml.evaluation.BinaryClassificationEvaluator {
  private static final long serialVersionUID = 1;

  /** Makes one with a random id. */
  public BinaryClassificationEvaluator() {
    this(Identifiable.randomUID("binEval"));
  }

  /** Makes one with this id. */
  public BinaryClassificationEvaluator(String uid) {
    super(uid);
  }

  /** Loads one that was saved, also by the stock class. */
  public static BinaryClassificationEvaluator load(String path) {
    return (BinaryClassificationEvaluator) read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<org.apache.spark.ml.evaluation.BinaryClassificationEvaluator> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.evaluation.BinaryClassificationEvaluator.class,
        BinaryClassificationEvaluator::new);
  }

  @Override
  public BinaryClassificationEvaluator setMetricName(String value) {
    super.setMetricName(value);
    return this;
  }

  @Override
  public BinaryClassificationEvaluator setNumBins(int value) {
    super.setNumBins(value);
    return this;
  }

  @Override
  public BinaryClassificationEvaluator setRawPredictionCol(String value) {
    super.setRawPredictionCol(value);
    return this;
  }

  @Override
  public BinaryClassificationEvaluator setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public BinaryClassificationEvaluator setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public double evaluate(Dataset<?> dataset) {
    return new BinaryMetric(this).evaluate(dataset, uid());
  }

  @Override
  public BinaryClassificationEvaluator copy(ParamMap extra) {
    return (BinaryClassificationEvaluator) super.copy(extra);
  }
}
