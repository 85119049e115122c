package dev.lockstep.internal.ml.summary;

import static dev.lockstep.internal.ml.metrics.ScoreCounts.ENTRY;
import static dev.lockstep.internal.ml.metrics.ScoreCounts.NEGATIVES;
import static dev.lockstep.internal.ml.metrics.ScoreCounts.POSITIVES;

import dev.lockstep.internal.ml.metrics.ClassCounts;
import dev.lockstep.internal.ml.metrics.Curves;
import dev.lockstep.internal.ml.predictions.PredictionColumns;
import dev.lockstep.internal.ml.predictions.PredictionColumns.Part;
import dev.lockstep.internal.ml.predictions.Predictions;
import dev.lockstep.internal.spark.shim.mllib.summary.ClassifierSummaries;
import dev.lockstep.internal.spark.shim.mllib.summary.SummaryMetrics;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.RandomForestClassificationModel;
import org.apache.spark.mllib.evaluation.BinaryClassificationMetrics;
import org.apache.spark.mllib.evaluation.MulticlassMetrics;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import scala.Tuple3;

/**
 * The metrics of one classifier's training summary. The rows are read once for the counts of the
 * classes and once for the curves, each on first use. Thread safe.
 */
public final class TrainingSummaries {
  /** MLlib's summaries have this many. */
  private static final int BINS = 1000;

  private static final String JOB = "training summary";

  private final Dataset<Row> predictions;
  private final ClassifierSummaries.Names names;
  private @Nullable MulticlassMetrics multiclass;
  private @Nullable BinaryClassificationMetrics binary;

  private TrainingSummaries(Dataset<Row> predictions, ClassifierSummaries.Names names) {
    this.predictions = predictions;
    this.names = names;
  }

  /** Gives a model its summary, and returns the model. */
  public static LogisticRegressionModel add(
      LogisticRegressionModel model, Dataset<?> dataset, double[] history) {
    ClassifierSummaries.add(model, dataset, history, TrainingSummaries::metrics);
    return model;
  }

  /** Gives a model its summary, and returns the model. */
  public static LinearSVCModel add(LinearSVCModel model, Dataset<?> dataset, double[] history) {
    ClassifierSummaries.add(model, dataset, history, TrainingSummaries::metrics);
    return model;
  }

  /** Gives a model its summary, and returns the model. */
  public static RandomForestClassificationModel add(
      RandomForestClassificationModel model, Dataset<?> dataset) {
    ClassifierSummaries.add(model, dataset, TrainingSummaries::metrics);
    return model;
  }

  private static SummaryMetrics metrics(Dataset<Row> predictions, ClassifierSummaries.Names names) {
    TrainingSummaries summary = new TrainingSummaries(predictions, names);
    return new SummaryMetrics(predictions, summary::multiclass, summary::binary);
  }

  private synchronized MulticlassMetrics multiclass() {
    if (multiclass == null) {
      PredictionColumns columns = columns(names.prediction(), Part.PREDICTION);
      List<ClassCounts> counts =
          Predictions.evaluate(
              predictions,
              JOB,
              () -> ClassCounts.of(Predictions.of(predictions, columns), columns));
      multiclass = new CountedMetrics(spark(), counts.get(0));
    }
    return multiclass;
  }

  /** MLlib makes all its curves from the bins, each of which it is given as two weighted rows. */
  private synchronized BinaryClassificationMetrics binary() {
    if (binary == null) {
      PredictionColumns columns = columns(names.score(), Part.POSITIVE_SCORE);
      double[] points =
          Predictions.evaluate(
              predictions, JOB, () -> Curves.points(Predictions.of(predictions, columns), BINS));
      List<Tuple3<Double, Double, Double>> rows = new ArrayList<>();
      for (int at = 0; at < points.length; at += ENTRY) {
        rows.add(new Tuple3<>(points[at], 1.0, growth(points, at + POSITIVES)));
        rows.add(new Tuple3<>(points[at], 0.0, growth(points, at + NEGATIVES)));
      }
      binary = new BinaryClassificationMetrics(spark().parallelize(rows, 1).rdd(), 0);
    }
    return binary;
  }

  /** Rounding can make a running sum fall where two tasks meet. */
  private static double growth(double[] points, int at) {
    return Math.max(0, points[at] - (at < ENTRY ? 0 : points[at - ENTRY]));
  }

  private PredictionColumns columns(String output, Part part) {
    boolean weighted = List.of(predictions.columns()).contains(names.weight());
    return new PredictionColumns(output, part, names.label(), weighted ? names.weight() : "");
  }

  private JavaSparkContext spark() {
    return new JavaSparkContext(predictions.sparkSession().sparkContext());
  }
}
