package dev.lockstep.internal.ml.logistic;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.summary.TrainingSummaries;
import dev.lockstep.internal.spark.shim.mllib.models.ClassifierModels;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.DoubleStream;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.SparseMatrix;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver's side of logistic regression: it reads the parameters, fits, and makes MLlib's model.
 */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class LogisticTrainer {
  private static final Logger LOG = LoggerFactory.getLogger(LogisticTrainer.class);

  private final org.apache.spark.ml.classification.LogisticRegression from;
  private final Dataset<?> dataset;
  private final RowStats stats;
  private final int classes;
  private final boolean multinomial;
  private final int outputs;

  private LogisticTrainer(
      org.apache.spark.ml.classification.LogisticRegression from,
      Dataset<?> dataset,
      RowStats stats) {
    this.from = from;
    this.dataset = dataset;
    this.stats = stats;
    this.classes = ClassifierModels.classes(dataset, from.getLabelCol(), stats.classes());
    String family = from.getFamily().toLowerCase(Locale.ROOT);
    this.multinomial = family.equals("multinomial") || (family.equals("auto") && classes > 2);
    this.outputs = multinomial ? classes : 1;
    if (!multinomial && classes > 2) {
      throw new IllegalArgumentException(
          "Column '%s' has %d classes, up to the label %d.0, but the family 'binomial' takes 0 and 1. Use 'auto' or 'multinomial'."
              .formatted(from.getLabelCol(), classes, classes - 1));
    }
    ClassifierModels.checkThresholds(from, classes);
  }

  public static LogisticRegressionModel train(
      org.apache.spark.ml.classification.LogisticRegression from,
      Dataset<?> dataset,
      @Nullable LogisticRegressionModel initial) {
    Columns columns =
        new Columns(from.getFeaturesCol(), from.getLabelCol(), true, Columns.weightOf(from));
    try (FitRunner runner =
        FitRunner.on(
            dataset, columns, from, from.getMaxBlockSizeInMB(), LogisticTrainer::forecast)) {
      runner.checkWeighted(columns);
      return new LogisticTrainer(from, dataset, runner.stats()).fit(runner, initial);
    }
  }

  private static void forecast(Passes passes, int classes) {
    passes.moments();
    passes.accumulate(classes > 2 ? Logistic.MULTINOMIAL : Logistic.BINOMIAL);
  }

  private LogisticRegressionModel fit(FitRunner runner, @Nullable LogisticRegressionModel initial) {
    Bounds bounds =
        ClassifierModels.hasBounds(from) ? Bounds.of(from, stats.features(), outputs) : null;
    if (bounds == null
        && from.getFitIntercept()
        && Arrays.stream(stats.classWeights()).filter(weight -> weight > 0).count() == 1) {
      return constantModel();
    }
    double[] start = initial == null ? null : start(initial);
    Logistic.Fit fit =
        runner.run(new Logistic(RegressionSettings.of(from), multinomial, classes, start, bounds));
    return model(
        new DenseMatrix(outputs, stats.features(), fit.coefficients(), true),
        fit.intercepts(),
        fit.history());
  }

  /** Returns the model that always gives the only label. */
  private LogisticRegressionModel constantModel() {
    int label = stats.classes() - 1;
    double[] intercepts = new double[outputs];
    intercepts[multinomial ? label : 0] =
        multinomial || label == 1 ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
    Matrix zeros =
        new SparseMatrix(
            outputs, stats.features(), new int[outputs + 1], new int[0], new double[0], true);
    return model(zeros, intercepts, new double[] {0});
  }

  private double @Nullable [] start(LogisticRegressionModel initial) {
    Matrix given = initial.coefficientMatrix();
    if (given.numRows() != outputs
        || given.numCols() != stats.features()
        || initial.getFitIntercept() != from.getFitIntercept()) {
      LOG.warn(
          "The initial model is ignored. It has {} x {} coefficients and fitIntercept={}, but this"
              + " fit has {} x {} and {}.",
          given.numRows(),
          given.numCols(),
          initial.getFitIntercept(),
          outputs,
          stats.features(),
          from.getFitIntercept());
      return null;
    }
    return DoubleStream.concat(
            Arrays.stream(given.toArray()), Arrays.stream(initial.interceptVector().toArray()))
        .toArray();
  }

  private LogisticRegressionModel model(
      Matrix coefficients, double[] intercepts, double[] history) {
    return TrainingSummaries.add(
        ClassifierModels.logistic(
            from,
            multinomial ? coefficients.compressed() : coefficients.compressedRowMajor(),
            Vectors.dense(intercepts).compressed(),
            classes,
            multinomial),
        dataset,
        history);
  }
}
