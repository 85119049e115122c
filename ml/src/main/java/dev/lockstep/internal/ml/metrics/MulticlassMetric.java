package dev.lockstep.internal.ml.metrics;

import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.predictions.Batch;
import dev.lockstep.internal.ml.predictions.PredictionColumns;
import dev.lockstep.internal.ml.predictions.PredictionColumns.Part;
import dev.lockstep.internal.ml.predictions.Predictions;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;

/** The metrics of {@code MulticlassClassificationEvaluator}. */
public record MulticlassMetric(
    PredictionColumns columns, String name, double label, double beta, double eps)
    implements Metric {
  private static final String LOG_LOSS = "logLoss";

  public MulticlassMetric(MulticlassClassificationEvaluator from) {
    this(
        columnsOf(from),
        from.getMetricName(),
        from.getMetricLabel(),
        from.getBeta(),
        from.getEps());
  }

  @Override
  public double[] of(Predictions predictions) {
    return name.equals(LOG_LOSS)
        ? predictions.sum(new LogLoss(eps)).stream()
            .mapToDouble(sums -> sums[0] / sums[1])
            .toArray()
        : ClassCounts.of(predictions, columns).stream().mapToDouble(this::fromCounts).toArray();
  }

  private double fromCounts(ClassCounts counts) {
    return switch (name) {
      case "accuracy" -> counts.accuracy();
      case "hammingLoss" -> counts.hammingLoss();
      case "f1" -> counts.weighted(each -> counts.fMeasure(each, 1));
      case "weightedFMeasure" -> counts.weighted(each -> counts.fMeasure(each, beta));
      case "weightedPrecision" -> counts.weighted(counts::precision);
      case "weightedRecall", "weightedTruePositiveRate" -> counts.weighted(counts::recall);
      case "weightedFalsePositiveRate" -> counts.weighted(counts::falsePositiveRate);
      case "fMeasureByLabel" -> counts.fMeasure(label, beta);
      case "precisionByLabel" -> counts.precision(label);
      case "recallByLabel", "truePositiveRateByLabel" -> counts.recall(label);
      case "falsePositiveRateByLabel" -> counts.falsePositiveRate(label);
      default -> throw new UnknownMetricException(name);
    };
  }

  private static PredictionColumns columnsOf(MulticlassClassificationEvaluator from) {
    boolean logLoss = from.getMetricName().equals(LOG_LOSS);
    return new PredictionColumns(
        logLoss ? from.getProbabilityCol() : from.getPredictionCol(),
        logLoss ? Part.LABEL_PROBABILITY : Part.PREDICTION,
        from.getLabelCol(),
        Columns.weightOf(from));
  }

  /** The weighted sum of the losses, and the sum of the weights. */
  private record LogLoss(double eps) implements Predictions.Sums {
    @Override
    public double[] empty() {
      return new double[2];
    }

    @Override
    public double[] of(Batch batch, int model) {
      double[] sums = empty();
      for (int i = 0; i < batch.rows(); i++) {
        double probability = batch.values(model)[i];
        double log =
            probability > 1 - eps ? Math.log1p(-eps) : Math.log(Math.max(eps, probability));
        sums[0] -= batch.weights()[i] * log;
        sums[1] += batch.weights()[i];
      }
      return sums;
    }

    @Override
    public double[] merge(double[] sums, double[] more) {
      return new double[] {sums[0] + more[0], sums[1] + more[1]};
    }
  }
}
