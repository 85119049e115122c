package dev.lockstep.internal.ml.metrics;

import static dev.lockstep.internal.ml.metrics.ScoreCounts.ENTRY;
import static dev.lockstep.internal.ml.metrics.ScoreCounts.NEGATIVES;
import static dev.lockstep.internal.ml.metrics.ScoreCounts.POSITIVES;

import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.predictions.PredictionColumns;
import dev.lockstep.internal.ml.predictions.Predictions;
import java.util.List;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;

/** The metrics of {@code BinaryClassificationEvaluator}: areas under a curve, by trapezoids. */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own jobs.
public record BinaryMetric(PredictionColumns columns, String name, int bins) implements Metric {
  // The places in a range's digest: its first and its last point, and the area between them.
  private static final int FIRST_X = 0;
  private static final int FIRST_Y = 1;
  private static final int LAST_X = 2;
  private static final int LAST_Y = 3;
  private static final int AREA = 4;

  public BinaryMetric(BinaryClassificationEvaluator from) {
    this(
        new PredictionColumns(
            from.getRawPredictionCol(),
            PredictionColumns.Part.POSITIVE_SCORE,
            from.getLabelCol(),
            Columns.weightOf(from)),
        from.getMetricName(),
        from.getNumBins());
  }

  @Override
  public double[] of(Predictions predictions) {
    boolean roc =
        switch (name) {
          case "areaUnderROC" -> true;
          case "areaUnderPR" -> false;
          default -> throw new UnknownMetricException(name);
        };
    return Curves.digest(predictions, bins, (points, all) -> digest(roc, points, all)).stream()
        .mapToDouble(
            ranges -> area(roc, ranges.stream().filter(range -> range.length > 0).toList()))
        .toArray();
  }

  /** Returns an empty array for a range in which no bin ends. */
  private static double[] digest(boolean roc, double[] points, double[] all) {
    double[] digest = new double[0];
    for (int at = 0; at < points.length; at += ENTRY) {
      double right = points[at + POSITIVES];
      double wrong = points[at + NEGATIVES];
      double recall = share(right, all[POSITIVES], 0);
      double x = roc ? share(wrong, all[NEGATIVES], 0) : recall;
      double y = roc ? recall : share(right, right + wrong, 1);
      if (at == 0) {
        digest = new double[] {x, y, x, y, 0};
      }
      extend(digest, x, y);
    }
    return digest;
  }

  /** As in Spark, ROC runs from (0, 0) to (1, 1), and PR starts level with its first point. */
  private double area(boolean roc, List<double[]> ranges) {
    if (!roc && ranges.isEmpty()) {
      throw new IllegalArgumentException(
          "The dataset is empty: column '%s' has 0 rows. areaUnderPR needs at least one."
              .formatted(columns.output()));
    }
    double[] whole = new double[AREA + 1];
    whole[LAST_Y] = roc ? 0 : ranges.get(0)[FIRST_Y];
    for (double[] range : ranges) {
      extend(whole, range[FIRST_X], range[FIRST_Y]);
      whole[LAST_X] = range[LAST_X];
      whole[LAST_Y] = range[LAST_Y];
      whole[AREA] += range[AREA];
    }
    if (roc) {
      extend(whole, 1, 1);
    }
    return whole[AREA];
  }

  private static void extend(double[] digest, double x, double y) {
    digest[AREA] += (x - digest[LAST_X]) * (y + digest[LAST_Y]) / 2;
    digest[LAST_X] = x;
    digest[LAST_Y] = y;
  }

  private static double share(double part, double whole, double ofNothing) {
    return whole == 0 ? ofNothing : part / whole;
  }
}
