package dev.lockstep.internal.ml;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.learn.LeastSquares;
import dev.lockstep.internal.learn.Line;
import dev.lockstep.internal.learn.Tally;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Tuple2;

/**
 * Makes a linear model's training summary. Its constructor reads all rows again, which takes longer
 * than the fit. So it is made over one row, and then given the real predictions and figures.
 */
final class LinearSummary {
  private LinearSummary() {}

  static LinearRegressionTrainingSummary of(
      LinearRegressionModel model, Dataset<?> dataset, LeastSquares.Fit fit) {
    Tuple2<LinearRegressionModel, String> named = model.findSummaryModelAndPredictionCol();
    Dataset<Row> predictions = named._1().transform(dataset);
    LinearRegressionTrainingSummary summary =
        construct(
            oneRow(dataset, named._2(), model.getLabelCol(), Columns.weightOf(model)),
            named,
            fit.line());
    try {
      FieldUtils.writeField(summary, "predictions", predictions, true);
      for (Map.Entry<String, Object> figure : figures(model, fit).entrySet()) {
        FieldUtils.writeField(summary, figure.getKey(), figure.getValue(), true);
      }
      return summary;
    } catch (IllegalAccessException | IllegalArgumentException otherSpark) {
      Warnings.once("On this Spark, a linear model's summary reads the rows again: " + otherSpark);
      return construct(predictions, named, fit.line());
    }
  }

  private static Map<String, Object> figures(LinearRegressionModel model, LeastSquares.Fit fit) {
    Tally tally = fit.tally();
    int intercepts = model.getFitIntercept() ? 1 : 0;
    double total =
        tally.labelSpread()
            + (1 - intercepts) * tally.weight() * tally.labelMean() * tally.labelMean();
    double r2 = 1 - fit.squared() / total;
    long freedom = tally.weightedRows() - model.numFeatures() - intercepts;
    return Map.of(
        "explainedVariance",
        fit.explained() / tally.weight(),
        "meanAbsoluteError",
        fit.absolute() / tally.weight(),
        "meanSquaredError",
        fit.squared() / tally.weight(),
        "rootMeanSquaredError",
        Math.sqrt(fit.squared() / tally.weight()),
        "r2",
        r2,
        "r2adj",
        1 - (1 - r2) * (double) (tally.weightedRows() - intercepts) / (double) freedom,
        "numInstances",
        tally.weightedRows(),
        "degreesOfFreedom",
        freedom);
  }

  private static Dataset<Row> oneRow(Dataset<?> like, String... columns) {
    StructField[] fields =
        Stream.of(columns)
            .filter(name -> !name.isEmpty())
            .distinct()
            .map(name -> DataTypes.createStructField(name, DataTypes.DoubleType, false))
            .toArray(StructField[]::new);
    Row ones = RowFactory.create(Collections.nCopies(fields.length, 1.0).toArray());
    return like.sparkSession().createDataFrame(List.of(ones), new StructType(fields));
  }

  /** From Spark 4.1 on, the constructor takes the model's parts and not the model. */
  private static LinearRegressionTrainingSummary construct(
      Dataset<Row> predictions, Tuple2<LinearRegressionModel, String> named, Line line) {
    LinearRegressionModel model = named._1();
    Constructor<?> constructor = LinearRegressionTrainingSummary.class.getConstructors()[0];
    List<Object> arguments =
        new ArrayList<>(
            List.of(predictions, named._2(), model.getLabelCol(), model.getFeaturesCol()));
    if (constructor.getParameterTypes()[arguments.size()].isInstance(model)) {
      arguments.addAll(List.of(model, line.variances(), line.history()));
    } else {
      double[] estimates =
          Arrays.copyOf(
              line.coefficients(), model.numFeatures() + (model.getFitIntercept() ? 1 : 0));
      Arrays.fill(estimates, model.numFeatures(), estimates.length, line.intercept());
      arguments.addAll(
          List.of(
              Columns.weightOf(model),
              model.numFeatures(),
              model.getFitIntercept(),
              line.variances(),
              line.history(),
              estimates));
    }
    try {
      return (LinearRegressionTrainingSummary) constructor.newInstance(arguments.toArray());
    } catch (InvocationTargetException e) {
      throw new LockstepException("Spark could not make the training summary: " + e.getCause(), e);
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new LockstepException(
          "This Spark has another LinearRegressionTrainingSummary. Lockstep runs on Spark 3.5 and"
              + " 4.x.",
          e);
    }
  }
}
