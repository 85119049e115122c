package dev.lockstep.e2e;

import static dev.lockstep.e2e.Stock.assertClose;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.ml.BinaryClassificationEvaluator;
import dev.lockstep.ml.ClusteringEvaluator;
import dev.lockstep.ml.CrossValidator;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.MulticlassClassificationEvaluator;
import dev.lockstep.ml.RegressionEvaluator;
import dev.lockstep.ml.SavedModels;
import dev.lockstep.ml.TrainValidationSplit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.NaiveBayes;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.feature.OneHotEncoder;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The validators beside Spark's, which get the same estimators and so must get the same models. */
class ValidatorSuite {
  @TempDir static Path folder;

  private static Dataset<Row> files;

  @BeforeAll
  static void writeFiles() {
    String path = folder.resolve("rows").toString();
    Frames.SQL
        .range(0, 240, 1, 3)
        .selectExpr(
            "id", "randn(1) x", "float(randn(2)) y", "string(id % 5) kind", "int(id % 2) fold")
        .selectExpr("*", "double(x - y + randn(3) > id % 5 - 2) label")
        .write()
        .parquet(path);
    files = Frames.SQL.read().parquet(path);
  }

  @AfterEach
  void nothingStaysCached() {
    assertThat(Frames.SQL.sharedState().cacheManager().isEmpty()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"scan,1,3,1", "filter,2,2,2", "shuffle,3,2,1", "column,4,2,1"})
  void aPipelineGetsSparksFoldsAndLoadsEachOnce(String query, long seed, int folds, int threads) {
    Dataset<Row> data =
        switch (query) {
          case "filter" -> files.where("id % 7 > 0");
          case "shuffle" -> files.orderBy("x");
          default -> files;
        };
    LogisticRegression logistic = new LogisticRegression().setMaxIter(3);
    CrossValidator ours =
        cross(
                pipeline(logistic),
                new BinaryClassificationEvaluator().setNumBins(0),
                grid(logistic.regParam(), 10.0, 0.01))
            .setSeed(seed)
            .setNumFolds(folds)
            .setParallelism(threads)
            .setFoldCol(query.equals("column") ? "fold" : "")
            .setCollectSubModels(true);

    long before = EstimatorApiSuite.loads();
    CrossValidatorModel actual = ours.fit(data);
    assertThat(EstimatorApiSuite.loads() - before).isEqualTo(folds + 1);

    CrossValidatorModel expected = stock(ours).fit(data);
    assertClose(actual.avgMetrics(), expected.avgMetrics(), 1e-12);
    assertSameModel(actual.bestModel(), expected.bestModel());
    for (int fold = 0; fold < folds; fold++) {
      for (int point = 0; point < 2; point++) {
        assertSameModel(actual.subModels()[fold][point], expected.subModels()[fold][point]);
      }
      assertThat(((PipelineModel) actual.subModels()[fold][0]).stages()[0])
          .as("the stage that the grid does not touch")
          .isSameAs(((PipelineModel) actual.subModels()[fold][1]).stages()[0]);
    }
  }

  @Test
  void aGridOverAnEarlierStageAndAThreshold() {
    LogisticRegression logistic = new LogisticRegression().setMaxIter(3);
    Pipeline pipeline = pipeline(logistic);
    Param<String[]> inputs = ((VectorAssembler) pipeline.getStages()[2]).inputCols();
    ParamMap[] grid =
        grid(inputs, new String[] {"x"}, new String[] {"x", "hot"}, new String[] {"x"});
    grid[2].put(logistic.threshold(), 0.8);
    assertAsSpark(cross(pipeline, new MulticlassClassificationEvaluator(), grid), files);
  }

  @Test
  void otherEstimatorsAndEvaluators() {
    Dataset<Row> data = Frames.of(RandomRows.of(1, 90, 3, 2, RandomRows.Form.DENSE), 2);
    NaiveBayes bayes = new NaiveBayes().setModelType("gaussian");
    ParamMap[] thresholds = grid(bayes.thresholds(), new double[] {1, 1}, new double[] {9, 1});
    assertAsSpark(cross(bayes, new MulticlassClassificationEvaluator(), thresholds), data);
    LinearRegression linear = new LinearRegression();
    Evaluator sparks = new org.apache.spark.ml.evaluation.RegressionEvaluator();
    assertAsSpark(cross(linear, sparks, grid(linear.regParam(), 5.0, 0.01)), data);
    KMeans kMeans = new KMeans().setMaxIter(2).setInitMode("random");
    assertAsSpark(cross(kMeans, new ClusteringEvaluator(), grid(kMeans.k(), 4, 2)), data);
  }

  @Test
  void aSplitIsSparks() {
    LinearRegression linear = new LinearRegression();
    TrainValidationSplit ours =
        new TrainValidationSplit()
            .setEstimator(pipeline(linear))
            .setEvaluator(new RegressionEvaluator())
            .setEstimatorParamMaps(grid(linear.regParam(), 5.0, 0.01))
            .setTrainRatio(0.6)
            .setCollectSubModels(true);
    TrainValidationSplitModel actual = ours.fit(files);
    TrainValidationSplitModel expected =
        ours.copyValues(
                new org.apache.spark.ml.tuning.TrainValidationSplit(ours.uid()), ParamMap.empty())
            .fit(files);
    assertClose(actual.validationMetrics(), expected.validationMetrics(), 1e-12);
    assertThat(actual.subModels()).hasSize(2);
    assertThat(actual.transform(files).collectAsList())
        .isEqualTo(expected.transform(files).collectAsList());
    assertThat(ours.getSeed())
        .isEqualTo(new org.apache.spark.ml.tuning.TrainValidationSplit().getSeed());
  }

  @Test
  void aWrongFoldIsNamedAndAFailedFitLeavesNothing() {
    LogisticRegression logistic = new LogisticRegression();
    CrossValidator ours =
        cross(pipeline(logistic), new RegressionEvaluator(), grid(logistic.maxIter(), 1))
            .setFoldCol("fold");
    assertThatThrownBy(() -> ours.fit(files.withColumn("fold", files.col("fold").plus(1))))
        .hasMessageContaining("Column 'fold' has the fold 2");
    assertThatThrownBy(() -> ours.fit(files.where("fold = 0")))
        .hasMessageContaining("no row of the fold 1");
    assertThatThrownBy(
            () ->
                ours.setParallelism(2).fit(files.orderBy("x").withColumn("label", files.col("x"))))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Column 'label'");
  }

  @Test
  void aSavedValidatorLoadsAndIsCopiedForPlainSpark() throws IOException {
    LinearRegression linear = new LinearRegression().setRanks(1);
    CrossValidator ours =
        cross(linear, new RegressionEvaluator().setMetricName("mae"), grid(linear.regParam(), 0.5))
            .setSeed(7);
    String path = folder.resolve("validator").toString();
    ours.save(path);
    SavedModels.copyForPlainSpark(path, path + "-plain");

    var plain = org.apache.spark.ml.tuning.CrossValidator.load(path + "-plain");
    assertThat(List.of(plain, plain.getEstimator(), plain.getEvaluator()))
        .noneMatch(part -> part.getClass().getName().startsWith("dev."));
    assertThat(CrossValidator.load(path).getEvaluator()).isInstanceOf(RegressionEvaluator.class);
    for (CrossValidator loaded :
        List.of(CrossValidator.load(path), CrossValidator.load(path + "-plain"))) {
      assertThat(List.<Object>of(loaded.uid(), loaded.getSeed(), loaded.getNumFolds()))
          .containsExactly(ours.uid(), 7L, 2);
      assertThat(loaded.getEvaluator().explainParams()).contains("current: mae");
      assertThat(loaded.getEstimatorParamMaps()[0].apply(linear.regParam())).isEqualTo(0.5);
    }
  }

  private static void assertAsSpark(CrossValidator ours, Dataset<Row> data) {
    CrossValidatorModel actual = ours.fit(data);
    CrossValidatorModel expected = stock(ours).fit(data);
    assertClose(actual.avgMetrics(), expected.avgMetrics(), 1e-10);
    assertThat(actual.avgMetrics()).doesNotHaveDuplicates();
    assertThat(actual.transform(data).select("prediction").collectAsList())
        .isEqualTo(expected.transform(data).select("prediction").collectAsList());
  }

  private static void assertSameModel(Object actual, Object expected) {
    assertClose(coefficients(actual), coefficients(expected), 1e-12);
  }

  private static double[] coefficients(Object pipeline) {
    return ((LogisticRegressionModel) ((PipelineModel) pipeline).stages()[3])
        .coefficients()
        .toArray();
  }

  private static org.apache.spark.ml.tuning.CrossValidator stock(CrossValidator ours) {
    return ours.copyValues(
        new org.apache.spark.ml.tuning.CrossValidator(ours.uid()), ParamMap.empty());
  }

  private static CrossValidator cross(
      Estimator<?> estimator, Evaluator evaluator, ParamMap[] grid) {
    return new CrossValidator()
        .setEstimator(estimator)
        .setEvaluator(evaluator)
        .setEstimatorParamMaps(grid)
        .setNumFolds(2);
  }

  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  private static <T> ParamMap[] grid(Param<T> param, T... values) {
    return Stream.of(values)
        .map(value -> new ParamMap().put(param, value))
        .toArray(ParamMap[]::new);
  }

  private static Pipeline pipeline(Estimator<?> last) {
    return new Pipeline()
        .setStages(
            new PipelineStage[] {
              new StringIndexer().setInputCol("kind").setOutputCol("index"),
              new OneHotEncoder().setInputCol("index").setOutputCol("hot"),
              new VectorAssembler()
                  .setInputCols(new String[] {"x", "y", "hot"})
                  .setOutputCol("features"),
              last
            });
  }
}
