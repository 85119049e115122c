package dev.lockstep.internal.spark.shim.mllib.summary;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.spark.shim.mllib.summary.ClassifierSummaries.Names;
import org.apache.spark.ml.classification.BinaryRandomForestClassificationTrainingSummaryImpl;
import org.apache.spark.ml.classification.RandomForestClassificationTrainingSummaryImpl;
import org.apache.spark.mllib.evaluation.BinaryClassificationMetrics;
import org.apache.spark.mllib.evaluation.MulticlassMetrics;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** The summaries of random forests, which are made as {@link ClassifierSummaries} explains. */
public final class ForestSummaries {
  private ForestSummaries() {}

  /** That of a forest for two classes. */
  public static final class Binary extends BinaryRandomForestClassificationTrainingSummaryImpl {
    private static final long serialVersionUID = 1;
    private final transient @Nullable SummaryMetrics metrics;

    public Binary(SummaryMetrics metrics, Names names) {
      super(
          ClassifierSummaries.noRows(metrics),
          names.score(),
          names.prediction(),
          names.label(),
          names.weight(),
          new double[1]);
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

  /** That of a forest for more. */
  public static final class Multiclass extends RandomForestClassificationTrainingSummaryImpl {
    private static final long serialVersionUID = 1;
    private final transient @Nullable SummaryMetrics metrics;

    public Multiclass(SummaryMetrics metrics, Names names) {
      super(
          ClassifierSummaries.noRows(metrics),
          names.prediction(),
          names.label(),
          names.weight(),
          new double[1]);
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
}
