package dev.lockstep.internal.spark.shim.mllib;

import org.apache.spark.ml.classification.BinaryLogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LinearSVCTrainingSummaryImpl;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.LogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.shared.HasWeightCol;
import org.apache.spark.ml.util.MetadataUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The private members of the linear classifiers, their models and their summaries. A model gets its
 * estimator's parameters, and a training summary that reads the dataset only when it is asked.
 */
public final class ClassifierModels {
  /** The name that MLlib gives a weight column that is not there. */
  private static final String NO_WEIGHT = "weightCol";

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

  public static LogisticRegressionModel logistic(
      LogisticRegression from,
      Dataset<?> dataset,
      Matrix coefficients,
      Vector intercepts,
      int classes,
      boolean multinomial,
      double[] history) {
    LogisticRegressionModel model =
        from.copyValues(
            new LogisticRegressionModel(from.uid(), coefficients, intercepts, classes, multinomial),
            ParamMap.empty());
    var named = model.findSummaryModel();
    Dataset<Row> predictions = named._1().transform(dataset);
    String label = model.getLabelCol();
    String features = model.getFeaturesCol();
    String weight = weightCol(model);
    model.setSummary(
        scala.Option.apply(
            classes <= 2
                ? new BinaryLogisticRegressionTrainingSummaryImpl(
                    predictions, named._2(), named._3(), label, features, weight, history)
                : new LogisticRegressionTrainingSummaryImpl(
                    predictions, named._2(), named._3(), label, features, weight, history)));
    return model;
  }

  public static LinearSVCModel svc(
      LinearSVC from, Dataset<?> dataset, Vector coefficients, double intercept, double[] history) {
    LinearSVCModel model =
        from.copyValues(new LinearSVCModel(from.uid(), coefficients, intercept), ParamMap.empty());
    var named = model.findSummaryModel();
    model.setSummary(
        scala.Option.apply(
            new LinearSVCTrainingSummaryImpl(
                named._1().transform(dataset),
                named._2(),
                named._3(),
                model.getLabelCol(),
                weightCol(model),
                history)));
    return model;
  }

  private static String weightCol(HasWeightCol model) {
    return model.isDefined(model.weightCol()) ? model.getWeightCol() : NO_WEIGHT;
  }
}
