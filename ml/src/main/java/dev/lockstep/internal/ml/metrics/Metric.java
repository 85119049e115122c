package dev.lockstep.internal.ml.metrics;

import dev.lockstep.internal.ml.predictions.PredictionColumns;
import dev.lockstep.internal.ml.predictions.Predictions;
import org.apache.spark.sql.Dataset;

/** What an evaluator computes, with its parameters as they were when this was made. */
public interface Metric {
  PredictionColumns columns();

  /** Reads the rows once, and returns the metric of each model. */
  double[] of(Predictions predictions);

  /** Returns the metric of a model's output. The evaluator's {@code uid} names the jobs. */
  default double evaluate(Dataset<?> output, String uid) {
    return Predictions.evaluate(output, uid, () -> of(Predictions.of(output, columns()))[0]);
  }
}
