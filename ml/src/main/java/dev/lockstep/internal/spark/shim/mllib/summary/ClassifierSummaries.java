package dev.lockstep.internal.spark.shim.mllib.summary;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.spark.ml.classification.BinaryLogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LinearSVCTrainingSummaryImpl;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.LogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.classification.RandomForestClassificationModel;
import org.apache.spark.ml.param.shared.HasWeightCol;
import org.apache.spark.mllib.evaluation.BinaryClassificationMetrics;
import org.apache.spark.mllib.evaluation.MulticlassMetrics;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * Subclasses of MLlib's private summaries. Those read two private fields through accessors, which
 * are overridden here under the names that Scala gives them.
 *
 * <p>MLlib's constructors plan the query of the predictions, which compiles code and can run
 * shuffles, though most summaries are never read. So they are given a Dataset without rows.
 */
public final class ClassifierSummaries {
  /** The name that MLlib gives a weight column that is not there. */
  private static final String NO_WEIGHT = "weightCol";

  private ClassifierSummaries() {}

  /** The columns of a summary's predictions. There may be none of the weight's name. */
  public record Names(
      String score, String prediction, String label, String features, String weight) {}

  /** Makes a summary's metrics, and reads no row. */
  public interface MetricsFactory {
    SummaryMetrics create(Dataset<Row> predictions, Names names);
  }

  /** Gives a model its training summary. */
  public static void add(
      LogisticRegressionModel model, Dataset<?> dataset, double[] history, MetricsFactory factory) {
    var named = model.findSummaryModel();
    Names names =
        new Names(
            named._2(), named._3(), model.getLabelCol(), model.getFeaturesCol(), weightCol(model));
    SummaryMetrics metrics = factory.create(named._1().transform(dataset), names);
    model.setSummary(
        scala.Option.apply(
            model.numClasses() <= 2
                ? new BinaryLogistic(metrics, names, history)
                : new MultinomialLogistic(metrics, names, history)));
  }

  /** Gives a model its training summary. */
  public static void add(
      LinearSVCModel model, Dataset<?> dataset, double[] history, MetricsFactory factory) {
    var named = model.findSummaryModel();
    Names names =
        new Names(
            named._2(), named._3(), model.getLabelCol(), model.getFeaturesCol(), weightCol(model));
    SummaryMetrics metrics = factory.create(named._1().transform(dataset), names);
    model.setSummary(scala.Option.apply(new Svc(metrics, names, history)));
  }

  /** Gives a model its training summary. */
  public static void add(
      RandomForestClassificationModel model, Dataset<?> dataset, MetricsFactory factory) {
    var named = model.findSummaryModel();
    Names names =
        new Names(
            named._2(), named._3(), model.getLabelCol(), model.getFeaturesCol(), weightCol(model));
    SummaryMetrics metrics = factory.create(named._1().transform(dataset), names);
    model.setSummary(
        scala.Option.apply(
            model.numClasses() <= 2
                ? new ForestSummaries.Binary(metrics, names)
                : new ForestSummaries.Multiclass(metrics, names)));
  }

  private static String weightCol(HasWeightCol model) {
    return model.isDefined(model.weightCol()) ? model.getWeightCol() : NO_WEIGHT;
  }

  static Dataset<Row> noRows(SummaryMetrics metrics) {
    Dataset<Row> like = metrics.predictions();
    return like.sparkSession().createDataFrame(List.<Row>of(), like.schema());
  }

  /** That of a logistic regression with two classes. */
  public static final class BinaryLogistic extends BinaryLogisticRegressionTrainingSummaryImpl {
    private static final long serialVersionUID = 1;
    private final transient @Nullable SummaryMetrics metrics;

    public BinaryLogistic(SummaryMetrics metrics, Names names, double[] history) {
      super(
          noRows(metrics),
          names.score,
          names.prediction,
          names.label,
          names.features,
          names.weight,
          history);
      this.metrics = metrics;
    }

    @Override
    public Dataset<Row> predictions() {
      return metrics == null ? super.predictions() : metrics.predictions();
    }

    @Override
    public MulticlassMetrics
        org$apache$spark$ml$classification$ClassificationSummary$$multiclassMetrics() {
      return requireNonNull(metrics).multiclass().get();
    }

    @Override
    public BinaryClassificationMetrics
        org$apache$spark$ml$classification$BinaryClassificationSummary$$binaryMetrics() {
      return requireNonNull(metrics).binary().get();
    }
  }

  /** That of one with more. */
  public static final class MultinomialLogistic extends LogisticRegressionTrainingSummaryImpl {
    private static final long serialVersionUID = 1;
    private final transient @Nullable SummaryMetrics metrics;

    public MultinomialLogistic(SummaryMetrics metrics, Names names, double[] history) {
      super(
          noRows(metrics),
          names.score,
          names.prediction,
          names.label,
          names.features,
          names.weight,
          history);
      this.metrics = metrics;
    }

    @Override
    public Dataset<Row> predictions() {
      return metrics == null ? super.predictions() : metrics.predictions();
    }

    @Override
    public MulticlassMetrics
        org$apache$spark$ml$classification$ClassificationSummary$$multiclassMetrics() {
      return requireNonNull(metrics).multiclass().get();
    }
  }

  /** That of a linear SVC. */
  public static final class Svc extends LinearSVCTrainingSummaryImpl {
    private static final long serialVersionUID = 1;
    private final transient @Nullable SummaryMetrics metrics;

    public Svc(SummaryMetrics metrics, Names names, double[] history) {
      super(noRows(metrics), names.score, names.prediction, names.label, names.weight, history);
      this.metrics = metrics;
    }

    @Override
    public Dataset<Row> predictions() {
      return metrics == null ? super.predictions() : metrics.predictions();
    }

    @Override
    public MulticlassMetrics
        org$apache$spark$ml$classification$ClassificationSummary$$multiclassMetrics() {
      return requireNonNull(metrics).multiclass().get();
    }

    @Override
    public BinaryClassificationMetrics
        org$apache$spark$ml$classification$BinaryClassificationSummary$$binaryMetrics() {
      return requireNonNull(metrics).binary().get();
    }
  }
}
