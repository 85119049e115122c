package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.internal.ml.Grid;
import dev.lockstep.internal.ml.Plans;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.feature.Binarizer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The estimators among Spark ML's other classes, whose signatures differ between versions. */
class EstimatorApiSuite {
  private static final Dataset<Row> DATA =
      Frames.of(RandomRows.of(1, 120, 4, 2, RandomRows.Form.DENSE), 2);

  @ParameterizedTest
  @ValueSource(
      classes = {LinearRegression.class, LogisticRegression.class, KMeans.class, PCA.class})
  void everyStockSetterReturnsOurType(Class<?> ours) throws NoSuchMethodException {
    for (Method stock : ours.getSuperclass().getMethods()) {
      if (stock.getName().matches("set(?!Default)[A-Z]\\w*|copy")) {
        assertThat(ours.getMethod(stock.getName(), stock.getParameterTypes()).getReturnType())
            .as(stock.getName())
            .isEqualTo(ours);
      }
    }
  }

  @Test
  void summariesAreThoseOfTheStockCode() {
    LinearRegressionTrainingSummary ours =
        new LinearRegression().setPredictionCol("").fit(DATA).summary();
    LinearRegressionTrainingSummary stock =
        new org.apache.spark.ml.regression.LinearRegression().fit(DATA).summary();
    Stock.assertClose(
        new double[] {ours.r2(), ours.r2adj()}, new double[] {stock.r2(), stock.r2adj()}, 1e-10);
    Stock.assertClose(ours.pValues(), stock.pValues(), 1e-10);
    assertThat(ours.residuals().count()).isEqualTo(120);

    LogisticRegressionModel logistic = new LogisticRegression().setThreshold(1).fit(DATA);
    assertThat(logistic.binarySummary().recallByLabel()).containsExactly(1, 0);
    assertThat(Arrays.stream(new KMeans().fit(DATA).summary().clusterSizes()).sum()).isEqualTo(120);
  }

  @Test
  void anInitialModelIsTheStart() {
    LogisticRegressionModel first = new LogisticRegression().setMaxIter(3).fit(DATA);
    LogisticRegressionModel second =
        new LogisticRegression().setInitialModel(first).setMaxIter(1).fit(DATA);
    assertThat(second.summary().objectiveHistory()[0])
        .isCloseTo(first.summary().objectiveHistory()[3], within(1e-12));
  }

  @Test
  void huberLossAndBoundsGoToTheStockCode() {
    assertThat(new LinearRegression().setLoss("huber").setMaxIter(1).fit(DATA).scale())
        .isNotEqualTo(1);
    LogisticRegression bounded =
        new LogisticRegression()
            .setMaxIter(1)
            .setLowerBoundsOnIntercepts(Vectors.dense(new double[] {5}));
    assertThat(bounded.fit(DATA).intercept()).isGreaterThanOrEqualTo(5);
  }

  @Test
  void pipelinesSaveAndLoadAndTheirModelsNameNothingOfOurs(@TempDir Path folder)
      throws IOException {
    LinearRegression last =
        new LinearRegression().setRanks(1).setOption("timeout", "50s").setRegParam(0.1);
    Pipeline pipeline =
        new Pipeline()
            .setStages(new PipelineStage[] {Stock.pca(2), last.setFeaturesCol("components")});
    ParamMap[] grid = new ParamGridBuilder().addGrid(last.ranks(), new int[] {1}).build();
    new CrossValidator()
        .setEstimator(pipeline)
        .setEvaluator(new RegressionEvaluator())
        .setEstimatorParamMaps(grid)
        .save(folder + "/validator");

    Pipeline loaded = (Pipeline) CrossValidator.load(folder + "/validator").getEstimator();
    LinearRegression again = (LinearRegression) loaded.getStages()[1];
    assertThat(again.getRanks()).isEqualTo(1);
    assertThat(again.getOptions()).containsExactly("timeout=50s");

    loaded.fit(DATA).save(folder + "/model");
    try (Stream<Path> files = Files.walk(folder.resolve("model"))) {
      List<String> metadata = new ArrayList<>();
      for (Path file :
          files.filter(path -> path.toString().matches(".*/metadata/part-[^/]*")).toList()) {
        metadata.add(Files.readString(file));
      }
      assertThat(metadata)
          .hasSize(3)
          .noneMatch(text -> text.matches("(?s).*(lockstep|ranks|options).*"));
    }

    new org.apache.spark.ml.clustering.KMeans().setK(7).save(folder + "/stock");
    assertThat(KMeans.load(folder + "/stock").setRanks(1).getK()).isEqualTo(7);
    assertThatThrownBy(() -> PCA.load(folder + "/stock"))
        .hasMessageContaining("holds a KMeans, not a PCA");
  }

  @Test
  void aValidatorLoadsEachFoldOnceAlsoThroughAPipeline() {
    LinearRegression ours = new LinearRegression().setFeaturesCol("assembled");
    VectorAssembler assembler =
        new VectorAssembler()
            .setInputCols(new String[] {"weight", "features"})
            .setOutputCol("assembled");
    CrossValidator validator =
        new CrossValidator()
            .setEstimator(new Pipeline().setStages(new PipelineStage[] {assembler, ours}))
            .setEvaluator(new RegressionEvaluator())
            .setEstimatorParamMaps(
                new ParamGridBuilder()
                    .addGrid(ours.regParam(), new double[] {0, 0.1, 1, 10})
                    .build())
            .setNumFolds(2)
            .setParallelism(4);

    long before = loads();
    double[] errors =
        validator
            .fit(Frames.of(RandomRows.of(1, 120, 4, 0, RandomRows.Form.DENSE), 2))
            .avgMetrics();

    assertThat(loads() - before).as("two folds, and the best model").isEqualTo(3);
    assertThat(errors).doesNotHaveDuplicates();
    assertThat(errors[0]).isLessThan(errors[3]);
    Residents.assertNone();
  }

  @Test
  void eachOfAPipelinesEstimatorsLoadsAFoldOnce() {
    PCA pca = new PCA().setInputCol("features").setOutputCol("components").setK(3);
    LinearRegression linear = new LinearRegression().setFeaturesCol("components");
    TrainValidationSplit validator =
        new TrainValidationSplit()
            .setEstimator(new Pipeline().setStages(new PipelineStage[] {pca, linear}))
            .setEvaluator(new RegressionEvaluator())
            .setEstimatorParamMaps(
                new ParamGridBuilder()
                    .addGrid(linear.regParam(), new double[] {0, 0.1, 1})
                    .build());

    long before = loads();
    double[] errors = validator.fit(DATA).validationMetrics();

    assertThat(loads() - before).as("two for the fold, and two for the best model").isEqualTo(4);
    assertThat(errors).doesNotHaveDuplicates();
    Residents.assertNone();
  }

  /** Either set of rows takes half of the cap, of which resident data may have three quarters. */
  @ParameterizedTest
  @ValueSource(strings = {"1m", "16k"})
  void rowsKeptForAnotherEstimatorGiveWayToAFit(String maxSpillMemory) {
    Grid grid = new Grid();
    List<Runnable> fits = new ArrayList<>();
    for (int seed = 0; seed < 2; seed++) {
      Dataset<Row> data = Frames.of(RandomRows.of(seed, 1500, 20, 0, RandomRows.Form.DENSE), 2);
      LinearRegression ours =
          new LinearRegression()
              .setRanks(1)
              .setOption("maxDeviceMemory", "512k")
              .setOption("maxSpillMemory", maxSpillMemory);
      fits.add(() -> grid.fit(ours, data));
    }
    long before = loads();
    try {
      fits.get(0).run();
      long one = Residents.bytes();
      fits.get(1).run();
      assertThat(Residents.bytes()).isEqualTo(one);
      fits.get(0).run();
      assertThat(loads() - before).as("three, and the one that found no room").isEqualTo(4);
    } finally {
      grid.release();
    }
    Residents.assertNone();
  }

  /** The kept rows take 60% of the cap, and the other fit's sums over its columns 70%. */
  @Test
  void theyAlsoGiveWayToItsBuffers() {
    assumeTrue(App.backend().equals("nccl"), "On the CPU, resident data has a cap to itself.");
    Grid grid = new Grid();
    Dataset<Row> tall = Frames.of(RandomRows.of(1, 3600, 20, 0, RandomRows.Form.DENSE), 2);
    Dataset<Row> wide = Frames.of(RandomRows.of(1, 4, 300, 0, RandomRows.Form.DENSE), 2);
    try {
      for (Dataset<Row> data : List.of(tall, wide)) {
        PCA ours = new PCA().setInputCol("features").setK(1).setRanks(1);
        grid.fit(ours.setOption("maxDeviceMemory", "1m"), data);
      }
      assertThat(Residents.bytes()).as("the wide rows alone").isBetween(1L, 20_000L);
    } finally {
      grid.release();
    }
  }

  @Test
  void queriesWithOtherFunctionsOrRowsAreNotShared() {
    List<Dataset<Row>> queries = new ArrayList<>();
    for (double threshold : new double[] {1, 1, 2}) {
      queries.add(
          new Binarizer()
              .setInputCol("features")
              .setOutputCol("bits")
              .setThreshold(threshold)
              .transform(DATA)
              .select("bits"));
    }
    assertThat(Plans.areSame(queries.get(0), queries.get(1))).isTrue();
    assertThat(Plans.areSame(queries.get(0), queries.get(2))).isFalse();
    assertThat(Plans.areSame(DATA.select("label"), DATA.select("weight"))).isFalse();
    assertThat(Plans.areSame(DATA.where("weight > 1"), DATA.where("weight > 2"))).isFalse();
    assertThat(
            Plans.areSame(DATA, Frames.of(RandomRows.of(2, 120, 4, 2, RandomRows.Form.DENSE), 2)))
        .isFalse();
  }

  static long loads() {
    return ResidentDataTracker.loadsStarted();
  }
}
