package dev.lockstep.ml;

import dev.lockstep.internal.ml.metrics.RegressionMetric;
import dev.lockstep.internal.spark.shim.mllib.EstimatorReader;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.DefaultParamsWritable;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.mllib.evaluation.RegressionMetrics;
import org.apache.spark.sql.Dataset;

/**
 * MLlib's regression evaluator, which makes no object for a row. It needs no GPU. MLlib's class is
 * final, so this one has the same parameters and methods without extending it.
 */
public class RegressionEvaluator extends Evaluator implements DefaultParamsWritable {
  private static final long serialVersionUID = 1;

  /** It has the same id, so its parameters are this one's too. It holds none of their values. */
  private final org.apache.spark.ml.evaluation.RegressionEvaluator stock;

  /** Makes one with a random id. */
  public RegressionEvaluator() {
    this(Identifiable.randomUID("regEval"));
  }

  /** Makes one with this id. */
  @SuppressWarnings("this-escape") // Spark's constructors set their defaults in the same way.
  public RegressionEvaluator(String uid) {
    stock = new org.apache.spark.ml.evaluation.RegressionEvaluator(uid);
    stock.copyValues(this, ParamMap.empty());
  }

  /** Loads one that was saved, also by the stock class. */
  public static RegressionEvaluator load(String path) {
    return read().load(path);
  }

  /** Returns a reader whose results are of this class. */
  public static MLReader<RegressionEvaluator> read() {
    return new EstimatorReader<>(
        org.apache.spark.ml.evaluation.RegressionEvaluator.class,
        RegressionEvaluator.class,
        RegressionEvaluator::new);
  }

  @Override
  public String uid() {
    return stock.uid();
  }

  /** The metric: rmse, mse, r2, mae or var. */
  public Param<String> metricName() {
    return stock.metricName();
  }

  /** Returns {@link #metricName}. */
  public String getMetricName() {
    return getOrDefault(metricName());
  }

  /** Sets {@link #metricName}. */
  public RegressionEvaluator setMetricName(String value) {
    set(metricName(), value);
    return this;
  }

  /** Whether r2 measures the labels from 0, and not from their mean. */
  public BooleanParam throughOrigin() {
    return stock.throughOrigin();
  }

  /** Returns {@link #throughOrigin}. */
  public boolean getThroughOrigin() {
    return (Boolean) getOrDefault(throughOrigin());
  }

  /** Sets {@link #throughOrigin}. */
  public RegressionEvaluator setThroughOrigin(boolean value) {
    set(throughOrigin(), value);
    return this;
  }

  /** The column of predictions. */
  public Param<String> predictionCol() {
    return stock.predictionCol();
  }

  /** Returns {@link #predictionCol}. */
  public String getPredictionCol() {
    return getOrDefault(predictionCol());
  }

  /** Sets {@link #predictionCol}. */
  public RegressionEvaluator setPredictionCol(String value) {
    set(predictionCol(), value);
    return this;
  }

  /** The column of labels. */
  public Param<String> labelCol() {
    return stock.labelCol();
  }

  /** Returns {@link #labelCol}. */
  public String getLabelCol() {
    return getOrDefault(labelCol());
  }

  /** Sets {@link #labelCol}. */
  public RegressionEvaluator setLabelCol(String value) {
    set(labelCol(), value);
    return this;
  }

  /** The column of weights. Without one, each row has the weight 1. */
  public Param<String> weightCol() {
    return stock.weightCol();
  }

  /** Returns {@link #weightCol}. */
  public String getWeightCol() {
    return getOrDefault(weightCol());
  }

  /** Sets {@link #weightCol}. */
  public RegressionEvaluator setWeightCol(String value) {
    set(weightCol(), value);
    return this;
  }

  @Override
  public double evaluate(Dataset<?> dataset) {
    return new RegressionMetric(asStock()).evaluate(dataset, uid());
  }

  /** Returns MLlib's object for all the metrics, which computes them in MLlib's way. */
  public RegressionMetrics getMetrics(Dataset<?> dataset) {
    return asStock().getMetrics(dataset);
  }

  @Override
  public boolean isLargerBetter() {
    return asStock().isLargerBetter();
  }

  @Override
  public RegressionEvaluator copy(ParamMap extra) {
    return defaultCopy(extra);
  }

  @Override
  public String toString() {
    return asStock().toString();
  }

  private org.apache.spark.ml.evaluation.RegressionEvaluator asStock() {
    return stock.copy(extractParamMap());
  }
}
