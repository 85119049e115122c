package dev.lockstep.internal.spark.shim.mllib.models;

import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.ProbabilisticClassifier;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MetadataUtils;
import org.apache.spark.sql.Dataset;

/** The private members of the linear classifiers. A model gets its estimator's parameters. */
public final class ClassifierModels {
  private ClassifierModels() {}

  public static boolean hasBounds(LogisticRegression estimator) {
    return estimator.usingBoundConstrainedOptimization();
  }

  /** Returns the number of classes in a label column's metadata, or else of those in its rows. */
  public static int classes(Dataset<?> dataset, String label, int seen) {
    scala.Option<Object> declared = MetadataUtils.getNumClasses(dataset.schema().apply(label));
    int classes = declared.isDefined() ? (Integer) declared.get() : seen;
    if (seen > classes) {
      throw new IllegalArgumentException(
          "Column '%s' has the label %d.0, but its metadata declares %d classes. Index the labels again."
              .formatted(label, seen - 1, classes));
    }
    return classes;
  }

  public static void checkThresholds(ProbabilisticClassifier<?, ?, ?> from, int classes) {
    if (from.isDefined(from.thresholds()) && from.getThresholds().length != classes) {
      throw new IllegalArgumentException(
          "There are %d thresholds, but column '%s' has %d classes. Give one for each class."
              .formatted(from.getThresholds().length, from.getLabelCol(), classes));
    }
  }

  public static LogisticRegressionModel logistic(
      LogisticRegression from,
      Matrix coefficients,
      Vector intercepts,
      int classes,
      boolean multinomial) {
    var stock =
        new LogisticRegressionModel(from.uid(), coefficients, intercepts, classes, multinomial);
    return from.copyValues(BatchLogisticRegressionModel.of(stock), ParamMap.empty());
  }

  public static LinearSVCModel svc(LinearSVC from, Vector coefficients, double intercept) {
    var stock = new LinearSVCModel(from.uid(), coefficients, intercept);
    return from.copyValues(BatchLinearSVCModel.of(stock), ParamMap.empty());
  }
}
