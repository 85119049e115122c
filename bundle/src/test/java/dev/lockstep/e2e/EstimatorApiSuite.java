package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.internal.spark.shim.mllib.CachedQuery;
import dev.lockstep.internal.spark.shim.mllib.models.LinearModels;
import dev.lockstep.ml.ALS;
import dev.lockstep.ml.GaussianMixture;
import dev.lockstep.ml.GeneralizedLinearRegression;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.feature.Binarizer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Tag;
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
      classes = {
        LinearRegression.class,
        LinearSVC.class,
        ALS.class,
        GeneralizedLinearRegression.class,
        GaussianMixture.class,
        LogisticRegression.class,
        KMeans.class,
        PCA.class
      })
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

  /** The summary's fields are overwritten, so none may keep a value from the row it was made of. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyGetterOfALinearSummaryIsAsStock(boolean intercept) throws ReflectiveOperationException {
    LinearRegressionTrainingSummary ours =
        new LinearRegression().setFitIntercept(intercept).fit(DATA).summary();
    LinearRegressionTrainingSummary stock =
        new org.apache.spark.ml.regression.LinearRegression()
            .setFitIntercept(intercept)
            .fit(DATA)
            .summary();
    BooleanSupplier fields =
        (BooleanSupplier) FieldUtils.readStaticField(LinearModels.class, "SUMMARY_FIELDS", true);
    assertThat(fields.getAsBoolean()).as("this Spark has %s", fields).isTrue();
    for (Method getter : LinearRegressionTrainingSummary.class.getMethods()) {
      if (getter.getDeclaringClass() != Object.class && getter.getParameterCount() == 0) {
        Object actual = getter.invoke(ours);
        Object expected = getter.invoke(stock);
        if (expected instanceof String) {
          assertThat(actual).as(getter.getName()).isEqualTo(expected);
        } else {
          assertThat(numbers(actual))
              .as(getter.getName())
              .containsExactly(numbers(expected), within(1e-8));
        }
      }
    }
  }

  /** A Dataset's are those of its last column: the predictions, or the residuals. */
  private static double[] numbers(Object value) {
    if (value instanceof Dataset<?> rows) {
      return rows.toDF().collectAsList().stream()
          .mapToDouble(row -> row.getDouble(row.size() - 1))
          .toArray();
    }
    return value instanceof Number number ? new double[] {number.doubleValue()} : (double[]) value;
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
    FitScope grid = new FitScope();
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
      grid.close();
    }
    Residents.assertNone();
  }

  /** The kept rows take 60% of the cap, and the other fit's sums over its columns 70%. */
  @Test
  void theyAlsoGiveWayToItsBuffers() {
    assumeTrue(!App.backend().equals("cpu"), "On the CPU, resident data has a cap to itself.");
    FitScope grid = new FitScope();
    Dataset<Row> tall = Frames.of(RandomRows.of(1, 3600, 20, 0, RandomRows.Form.DENSE), 2);
    Dataset<Row> wide = Frames.of(RandomRows.of(1, 4, 300, 0, RandomRows.Form.DENSE), 2);
    try {
      for (Dataset<Row> data : List.of(tall, wide)) {
        PCA ours = new PCA().setInputCol("features").setK(1).setRanks(1);
        grid.fit(ours.setOption("maxDeviceMemory", "1m"), data);
      }
      assertThat(Residents.bytes()).as("the wide rows alone").isBetween(1L, 20_000L);
    } finally {
      grid.close();
    }
  }

  @Test
  void fitsOnACachedDatasetShareItsRowsUntilItIsUnpersisted() {
    Dataset<Row> data = cached(3);
    long before = loads();
    double first = new LinearRegression().fit(data).intercept();
    assertThat(new LinearRegression().setRegParam(1).fit(data).intercept()).isNotEqualTo(first);
    assertThat(loads() - before).isEqualTo(1);

    data.unpersist(true).cache();
    assertThat(new LinearRegression().fit(data).intercept()).isCloseTo(first, within(1e-12));
    assertThat(loads() - before).as("cached again, it may have other rows").isEqualTo(2);
    data.unpersist();
    Residents.assertNone();
  }

  /** The shortest idle time is 10 s. */
  @Test
  @Tag(Submission.FULL)
  void rowsThatNoFitUsesAreFreedWhileTheirDatasetStaysCached() throws InterruptedException {
    Dataset<Row> data = cached(4);
    new LinearRegression().fit(data);
    Thread.sleep(6_000);
    long before = loads();
    new LinearRegression().fit(data);
    Thread.sleep(6_000);
    assertThat(loads()).isEqualTo(before);
    assertThat(Residents.bytes()).as("the second fit began a new idle time").isPositive();
    Residents.assertNone();
    data.unpersist();
  }

  /** A validator that is cancelled never unpersists its fold. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rowsOfAnAbandonedFoldGiveWayToTheRerun(boolean sameEstimator) {
    List<Dataset<Row>> folds = new ArrayList<>();
    long[] bytes = new long[2];
    long before = loads();
    for (int run = 0; run < 2; run++) {
      folds.add(Frames.of(RandomRows.of(1, 1500, 20, 0, RandomRows.Form.DENSE), 2).cache());
      new LinearRegression(sameEstimator ? "linReg" : "linReg" + run)
          .setRanks(1)
          .setOption("maxDeviceMemory", "512k")
          .fit(folds.get(run));
      bytes[run] = Residents.bytes();
    }
    assertThat(bytes[1]).isPositive().isEqualTo(bytes[0]);
    assertThat(loads() - before).isBetween(2L, sameEstimator ? 2L : 3L);
    folds.forEach(Dataset::unpersist);
    Residents.assertNone();
  }

  @Test
  void queriesWithOtherFunctionsOrRowsAreNotShared() {
    Dataset<Row> data = cached(1);
    Dataset<Row> other = cached(2);
    Binarizer binarizer = binarizer().setThreshold(1);
    CachedQuery bits = identity(binarizer.transform(data));
    assertThat(identity(binarizer().setThreshold(1).transform(data))).isEqualTo(bits);
    assertThat(identity(binarizer().setThreshold(2).transform(data))).isNotEqualTo(bits);
    assertThat(identity(binarizer.setThreshold(2).transform(data))).isNotEqualTo(bits);
    assertThat(identity(data.select("label"))).isNotEqualTo(identity(data.select("weight")));
    assertThat(identity(data.where("weight > 1"))).isNotEqualTo(identity(data.where("weight > 2")));
    assertThat(identity(data.select("*"))).isNotEqualTo(identity(other.select("*")));
    data.unpersist();
    other.unpersist();
  }

  @Test
  void queriesWhoseRowsCanChangeAreNotShared() {
    Dataset<Row> data = cached(1);
    UDF1<Double, Double> users = weight -> weight;
    Frames.SQL.udf().register("users", users, DataTypes.DoubleType);
    DATA.createOrReplaceTempView("uncached");
    assertThat(
            List.of(
                DATA.select("label"),
                data.where("rand() < 0.5"),
                data.selectExpr("label + randn()"),
                data.selectExpr("users(weight)"),
                data.selectExpr("reflect('java.lang.System', 'nanoTime')"),
                data.where("weight > (select avg(weight) from uncached)"),
                data.join(DATA, "label"),
                data.union(DATA)))
        .allSatisfy(query -> assertThat(CachedQuery.of(query)).isEmpty());
    data.unpersist();
  }

  private static Dataset<Row> cached(int seed) {
    return Frames.of(RandomRows.of(seed, 120, 4, 0, RandomRows.Form.DENSE), 2).cache();
  }

  private static Binarizer binarizer() {
    return new Binarizer("bits").setInputCol("features").setOutputCol("bits");
  }

  private static CachedQuery identity(Dataset<Row> query) {
    return CachedQuery.of(query).orElseThrow();
  }

  static long loads() {
    return ResidentDataTracker.loadsStarted();
  }
}
