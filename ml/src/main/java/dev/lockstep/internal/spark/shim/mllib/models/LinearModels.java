package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.LockstepException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.ConstructorUtils;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegression;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/**
 * The private constructors of {@code LinearRegressionModel} and its training summary.
 *
 * <p>The summary's constructor reads all rows again, which takes longer than the fit. A subclass
 * cannot avoid that, and a model accepts no other class. So the summary is made over one row, and
 * its fields are then set to the real predictions and figures. That is done only if the class has
 * no member that is unknown here, since a new one could keep a value from the one row.
 */
public final class LinearModels {
  private static final Logger LOG = LoggerFactory.getLogger(LinearModels.class);
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private static final SummaryConstructor CONSTRUCTOR = new SummaryConstructor();

  private static final SparkFields SUMMARY_FIELDS =
      new SparkFields(
          LinearRegressionTrainingSummary.class,
          // Set here.
          "predictions explainedVariance meanAbsoluteError meanSquaredError rootMeanSquaredError"
              + " r2 r2adj numInstances degreesOfFreedom",
          // From the constructor's other arguments.
          "predictionCol labelCol featuresCol weightCol privateModel numFeatures fitIntercept"
              + " diagInvAtWA coefficientArray objectiveHistory totalIterations"
              // Computed on first use, from the fields above.
              + " residuals devianceResiduals coefficientStandardErrors tValues pValues"
              // Used only by the constructor.
              + " metrics");

  private LinearModels() {}

  /** What the summary would compute from the rows. */
  public record Figures(
      double explainedVariance,
      double meanAbsoluteError,
      double meanSquaredError,
      double r2,
      double r2adj,
      long numInstances,
      long degreesOfFreedom) {}

  /** Returns a model with the estimator's parameters. */
  public static LinearRegressionModel create(
      LinearRegression from, Vector coefficients, double intercept, double scale) {
    return from.copyValues(
        BatchLinearRegressionModel.of(
            new LinearRegressionModel(from.uid(), coefficients, intercept, scale)),
        ParamMap.empty());
  }

  /**
   * Gives a model its training summary.
   *
   * @param variances MLlib's {@code diagInvAtWA}
   */
  public static void addSummary(
      LinearRegressionModel model,
      Dataset<?> dataset,
      double[] variances,
      double[] history,
      Figures figures) {
    Tuple2<LinearRegressionModel, String> named = model.findSummaryModelAndPredictionCol();
    Dataset<Row> predictions = named._1().transform(dataset);
    LinearRegressionTrainingSummary summary;
    if (SUMMARY_FIELDS.getAsBoolean()) {
      Dataset<Row> one = oneRow(dataset, named._2(), model.getLabelCol(), weightCol(model));
      summary = CONSTRUCTOR.call(one, named._1(), named._2(), variances, history);
      SUMMARY_FIELDS.set(
          summary,
          Map.of(
              "predictions", predictions,
              "explainedVariance", figures.explainedVariance,
              "meanAbsoluteError", figures.meanAbsoluteError,
              "meanSquaredError", figures.meanSquaredError,
              "rootMeanSquaredError", Math.sqrt(figures.meanSquaredError),
              "r2", figures.r2,
              "r2adj", figures.r2adj,
              "numInstances", figures.numInstances,
              "degreesOfFreedom", figures.degreesOfFreedom));
    } else {
      if (!WARNED.getAndSet(true)) {
        LOG.warn(
            "On this Spark, a linear model's summary reads the rows again: it lacks {}",
            SUMMARY_FIELDS);
      }
      summary = CONSTRUCTOR.call(predictions, named._1(), named._2(), variances, history);
    }
    model.setSummary(scala.Option.apply(summary));
  }

  private static String weightCol(LinearRegressionModel model) {
    return model.isDefined(model.weightCol()) ? model.getWeightCol() : "";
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

  /** Up to Spark 4.0 it takes the model, and from 4.1 on the model's parts. */
  private static final class SummaryConstructor implements BooleanSupplier {
    private final @Nullable Constructor<LinearRegressionTrainingSummary> ofModel =
        find(LinearRegressionModel.class, double[].class, double[].class);
    private final @Nullable Constructor<LinearRegressionTrainingSummary> ofParts =
        find(
            String.class, int.class, boolean.class, double[].class, double[].class, double[].class);

    /** Returns whether this Spark has it. */
    @Override
    public boolean getAsBoolean() {
      return ofModel != null || ofParts != null;
    }

    @Override
    public String toString() {
      return "the constructor of " + LinearRegressionTrainingSummary.class.getName();
    }

    LinearRegressionTrainingSummary call(
        Dataset<Row> predictions,
        LinearRegressionModel model,
        String predictionCol,
        double[] variances,
        double[] history) {
      String label = model.getLabelCol();
      String features = model.getFeaturesCol();
      try {
        if (ofModel != null) {
          return ofModel.newInstance(
              predictions, predictionCol, label, features, model, variances, history);
        }
        if (ofParts == null) {
          throw new NoSuchMethodException(toString());
        }
        int d = model.numFeatures();
        double[] estimates =
            Arrays.copyOf(model.coefficients().toArray(), d + (model.getFitIntercept() ? 1 : 0));
        Arrays.fill(estimates, d, estimates.length, model.intercept());
        return ofParts.newInstance(
            predictions,
            predictionCol,
            label,
            features,
            weightCol(model),
            d,
            model.getFitIntercept(),
            variances,
            history,
            estimates);
      } catch (InvocationTargetException e) {
        throw new LockstepException(
            "Spark could not make the training summary: " + e.getCause(), e);
      } catch (ReflectiveOperationException e) {
        throw new LockstepException(
            "This Spark has another LinearRegressionTrainingSummary. Lockstep runs on Spark 3.5 and"
                + " 4.x.",
            e);
      }
    }

    /** Both start with the predictions and the names of three columns. */
    private static @Nullable Constructor<LinearRegressionTrainingSummary> find(Class<?>... rest) {
      Class<?>[] first = {Dataset.class, String.class, String.class, String.class};
      return ConstructorUtils.getAccessibleConstructor(
          LinearRegressionTrainingSummary.class,
          Stream.concat(Stream.of(first), Stream.of(rest)).toArray(Class<?>[]::new));
    }
  }
}
