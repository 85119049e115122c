package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Fits one of ours and its stock class with the same parameters, and compares the models. */
final class Stock {
  private Stock() {}

  static LinearRegressionModel assertSame(
      LinearRegression ours, Dataset<Row> data, double tolerance) {
    LinearRegressionModel actual = ours.fit(data);
    LinearRegressionModel expected =
        like(ours, new org.apache.spark.ml.regression.LinearRegression()).fit(data);
    assertClose(actual.coefficients().toArray(), expected.coefficients().toArray(), tolerance);
    assertClose(figures(actual), figures(expected), tolerance);
    return actual;
  }

  static LogisticRegressionModel assertSame(
      LogisticRegression ours, Dataset<Row> data, double tolerance) {
    LogisticRegressionModel actual = ours.fit(data);
    LogisticRegressionModel expected =
        like(ours, new org.apache.spark.ml.classification.LogisticRegression()).fit(data);
    assertThat(actual.numClasses()).isEqualTo(expected.numClasses());
    assertClose(
        actual.coefficientMatrix().toArray(), expected.coefficientMatrix().toArray(), tolerance);
    assertClose(
        actual.interceptVector().toArray(), expected.interceptVector().toArray(), tolerance);
    assertClose(
        actual.summary().objectiveHistory(), expected.summary().objectiveHistory(), tolerance);
    return actual;
  }

  static LinearSVCModel assertSame(LinearSVC ours, Dataset<Row> data, double tolerance) {
    LinearSVCModel actual = ours.fit(data);
    LinearSVCModel expected =
        like(ours, new org.apache.spark.ml.classification.LinearSVC()).fit(data);
    assertClose(actual.coefficients().toArray(), expected.coefficients().toArray(), tolerance);
    assertClose(new double[] {actual.intercept()}, new double[] {expected.intercept()}, tolerance);
    assertClose(
        actual.summary().objectiveHistory(), expected.summary().objectiveHistory(), tolerance);
    return actual;
  }

  static KMeansModel assertSame(KMeans ours, Dataset<Row> data) {
    KMeansModel actual = ours.fit(data);
    // Spark can start from a row of weight 0, so it is not shown those.
    String weight = Columns.weightOf(ours);
    KMeansModel expected =
        like(ours, new org.apache.spark.ml.clustering.KMeans())
            .setSeed(ours.getSeed())
            .setSolver("row")
            .fit(weight.isEmpty() ? data : data.where(data.col(weight).gt(0)));
    assertClose(centres(actual), centres(expected), 1e-9);
    assertThat(actual.summary().numIter()).isEqualTo(expected.summary().numIter());
    assertClose(
        new double[] {actual.summary().trainingCost()},
        new double[] {expected.summary().trainingCost()},
        1e-8);
    return actual;
  }

  static PCAModel assertSame(PCA ours, Dataset<Row> data) {
    PCAModel actual = ours.fit(data);
    PCAModel expected = like(ours, new org.apache.spark.ml.feature.PCA()).fit(data);
    assertClose(actual.explainedVariance().toArray(), expected.explainedVariance().toArray(), 1e-9);
    assertClose(withPositiveSums(actual.pc()), withPositiveSums(expected.pc()), 1e-7);
    return actual;
  }

  /** On the CPU backend, fits have 3 ranks unless they ask for another number. */
  static <E extends Estimator<?>> E with(E estimator, Object... namesAndValues) {
    if (App.backend().equals("cpu") && !estimator.isSet(estimator.getParam("ranks"))) {
      estimator.set("ranks", 3);
    }
    for (int i = 0; i < namesAndValues.length; i += 2) {
      estimator.set((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return estimator;
  }

  static PCA pca(int k) {
    return new PCA().setInputCol("features").setOutputCol("components").setK(k);
  }

  static double[] centres(KMeansModel model) {
    return Stream.of(model.clusterCenters())
        .flatMapToDouble(centre -> Arrays.stream(centre.toArray()))
        .toArray();
  }

  /** The tolerance is relative for numbers above 1. */
  static void assertClose(double[] actual, double[] expected, double tolerance) {
    assertThat(actual).hasSameSizeAs(expected);
    for (int i = 0; i < actual.length; i++) {
      if (Double.compare(actual[i], expected[i]) != 0) {
        assertThat(actual[i])
            .as("element %d of %d", i, actual.length)
            .isCloseTo(expected[i], within(tolerance * Math.max(1, Math.abs(expected[i]))));
      }
    }
  }

  /** A component's sign is arbitrary. */
  static double[] withPositiveSums(DenseMatrix components) {
    double[] values = components.toArray();
    int d = components.numRows();
    for (int from = 0; from < values.length; from += d) {
      double sign =
          Math.signum(
              Arrays.stream(values, from, from + d).map(value -> value * value * value).sum());
      for (int i = from; i < from + d; i++) {
        values[i] *= sign;
      }
    }
    return values;
  }

  private static double[] figures(LinearRegressionModel model) {
    LinearRegressionTrainingSummary summary = model.summary();
    return new double[] {
      model.intercept(),
      model.scale(),
      summary.meanAbsoluteError(),
      summary.meanSquaredError(),
      summary.rootMeanSquaredError(),
      summary.explainedVariance(),
      summary.numInstances(),
      summary.degreesOfFreedom()
    };
  }

  static <T extends Params> T like(Params ours, T stock) {
    return ours.copyValues(stock, ParamMap.empty());
  }
}
