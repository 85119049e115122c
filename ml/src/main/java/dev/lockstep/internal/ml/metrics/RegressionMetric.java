package dev.lockstep.internal.ml.metrics;

import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.predictions.Batch;
import dev.lockstep.internal.ml.predictions.PredictionColumns;
import dev.lockstep.internal.ml.predictions.Predictions;
import org.apache.spark.ml.evaluation.RegressionEvaluator;

/** The metrics of {@code RegressionEvaluator}. */
public record RegressionMetric(PredictionColumns columns, String name, boolean throughOrigin)
    implements Metric {
  // The places of the weighted sums. A mean is followed by the sum of squares around it.
  private static final int WEIGHT = 0;
  private static final int SQUARED_WEIGHT = 1;
  private static final int ABSOLUTE_ERROR = 2;
  private static final int SQUARED_ERROR = 3;
  private static final int LABEL_MEAN = 4;
  private static final int PREDICTION_MEAN = 6;
  private static final int SUMS = 8;

  public RegressionMetric(RegressionEvaluator from) {
    this(
        new PredictionColumns(
            from.getPredictionCol(),
            PredictionColumns.Part.PREDICTION,
            from.getLabelCol(),
            Columns.weightOf(from)),
        from.getMetricName(),
        from.getThroughOrigin());
  }

  @Override
  public double[] of(Predictions predictions) {
    return predictions.sum(new ErrorSums()).stream().mapToDouble(this::fromSums).toArray();
  }

  private double fromSums(double[] sums) {
    double weight = sums[WEIGHT];
    if (weight == 0) {
      throw new IllegalArgumentException(
          "Column '%s' has no row with a positive weight. A regression's metric needs at least one."
              .formatted(columns.output()));
    }
    double bias = sums[PREDICTION_MEAN] - sums[LABEL_MEAN];
    return switch (name) {
      case "mse" -> sums[SQUARED_ERROR] / weight;
      case "rmse" -> Math.sqrt(sums[SQUARED_ERROR] / weight);
      case "mae" -> sums[ABSOLUTE_ERROR] / weight;
      case "var" -> sums[PREDICTION_MEAN + 1] / weight + bias * bias;
      case "r2" -> 1 - sums[SQUARED_ERROR] / labelSquares(sums);
      default -> throw new UnknownMetricException(name);
    };
  }

  /** Spark scales the unbiased variance by the total weight less 1, whatever the weights are. */
  private double labelSquares(double[] sums) {
    double weight = sums[WEIGHT];
    if (throughOrigin) {
      return sums[LABEL_MEAN + 1] + weight * sums[LABEL_MEAN] * sums[LABEL_MEAN];
    }
    double freedom = weight - sums[SQUARED_WEIGHT] / weight;
    return (freedom > 0 ? sums[LABEL_MEAN + 1] / freedom : 0) * (weight - 1);
  }

  /** Squares are taken around a running mean, so that a large mean cancels no digits. */
  private record ErrorSums() implements Predictions.Sums {
    @Override
    public double[] empty() {
      return new double[SUMS];
    }

    @Override
    public double[] of(Batch batch, int model) {
      double[] sums = empty();
      double[] row = empty();
      for (int i = 0; i < batch.rows(); i++) {
        double weight = batch.weights()[i];
        double error = batch.labels()[i] - batch.values(model)[i];
        row[WEIGHT] = weight;
        row[SQUARED_WEIGHT] = weight * weight;
        row[ABSOLUTE_ERROR] = weight * Math.abs(error);
        row[SQUARED_ERROR] = weight * error * error;
        row[LABEL_MEAN] = batch.labels()[i];
        row[PREDICTION_MEAN] = batch.values(model)[i];
        sums = merge(sums, row);
      }
      return sums;
    }

    @Override
    public double[] merge(double[] sums, double[] more) {
      if (more[WEIGHT] > 0) {
        double share = more[WEIGHT] / (sums[WEIGHT] + more[WEIGHT]);
        for (int mean = LABEL_MEAN; mean < SUMS; mean += 2) {
          double away = more[mean] - sums[mean];
          sums[mean] += away * share;
          sums[mean + 1] += more[mean + 1] + away * away * sums[WEIGHT] * share;
        }
        for (int plain = 0; plain < LABEL_MEAN; plain++) {
          sums[plain] += more[plain];
        }
      }
      return sums;
    }
  }
}
