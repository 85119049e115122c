package dev.lockstep.internal.spark.shim.mllib;

import java.util.OptionalInt;
import org.apache.spark.ml.classification.BinaryLogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.LogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MetadataUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;

/** The private members of {@code LogisticRegression}, its model and its summaries. */
public final class LogisticModels {
  /** The name that MLlib gives a weight column that is not there. */
  private static final String NO_WEIGHT = "weightCol";

  private LogisticModels() {}

  public static boolean hasBounds(LogisticRegression estimator) {
    return estimator.usingBoundConstrainedOptimization();
  }

  /** Returns the number of classes in a label column's metadata. */
  public static OptionalInt declaredClasses(StructField label) {
    scala.Option<Object> declared = MetadataUtils.getNumClasses(label);
    return declared.isDefined() ? OptionalInt.of((Integer) declared.get()) : OptionalInt.empty();
  }

  /** Returns a model with the estimator's parameters. */
  public static LogisticRegressionModel create(
      LogisticRegression from,
      Matrix coefficients,
      Vector intercepts,
      int classes,
      boolean multinomial) {
    return from.copyValues(
        new LogisticRegressionModel(from.uid(), coefficients, intercepts, classes, multinomial),
        ParamMap.empty());
  }

  /** Gives a model its training summary, which reads the dataset only when it is asked. */
  public static void addSummary(
      LogisticRegressionModel model, Dataset<?> dataset, double[] history) {
    var named = model.findSummaryModel();
    Dataset<Row> predictions = named._1().transform(dataset);
    String label = model.getLabelCol();
    String features = model.getFeaturesCol();
    String weight = model.isDefined(model.weightCol()) ? model.getWeightCol() : NO_WEIGHT;
    model.setSummary(
        scala.Option.apply(
            model.numClasses() <= 2
                ? new BinaryLogisticRegressionTrainingSummaryImpl(
                    predictions, named._2(), named._3(), label, features, weight, history)
                : new LogisticRegressionTrainingSummaryImpl(
                    predictions, named._2(), named._3(), label, features, weight, history)));
  }
}
