package dev.lockstep.e2e;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lockstep.e2e.RandomRows.Form;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchScoreExec;
import dev.lockstep.internal.spark.shim.mllib.scoring.ScoredColumn;
import dev.lockstep.ml.BinaryClassificationEvaluator;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.Models;
import dev.lockstep.ml.MulticlassClassificationEvaluator;
import dev.lockstep.ml.RegressionEvaluator;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.classification.ClassificationModel;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.OneVsRestModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.functions;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.types.Metadata;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The models' {@code transform} beside Spark's. */
class ScoringSuite {
  private static final int FEATURES = 128;
  private static final int OUTPUTS = 16;
  private static final String BATCHES = "BatchScore";

  @TempDir static Path folder;

  /** Has the columns label, weight, features and id, in several files for each partition. */
  private static Dataset<Row> data;

  @BeforeAll
  static void writeRows() {
    Frames.of(RandomRows.of(1, 400, FEATURES, 3, Form.MIXED), 2)
        .withColumn("id", expr("monotonically_increasing_id()"))
        .write()
        .option("maxRecordsPerFile", 50)
        .parquet(path("rows"));
    data = Frames.SQL.read().parquet(path("rows"));
  }

  @Test
  void everyModelGivesSparksSchemaAndValues() {
    Stream.of(
            kMeans("euclidean"),
            kMeans("cosine"),
            pca(),
            linear(),
            svc().setThreshold(0.5),
            svc().setRawPredictionCol(""),
            binomial().setThreshold(0.8),
            multinomial().setThresholds(new Random(2).doubles(OUTPUTS).toArray()))
        .forEach(stock -> assertSame(stock, data, rows -> rows.drop("features")));
  }

  @Test
  void aClassifierLeavesOutTheColumnsWithoutAName() {
    for (LogisticRegressionModel stock : List.of(binomial().setThreshold(0.3), multinomial())) {
      for (String probability : List.of("", "p")) {
        stock.setRawPredictionCol("").setProbabilityCol(probability);
        assertSame(stock, data, rows -> rows.drop("features"));
      }
      assertSame(stock.setPredictionCol(""), data, null);
      assertSame(stock.setProbabilityCol(""), data, null);
    }
    assertSame(svc().setPredictionCol(""), data, null);
    assertSame(linear().setPredictionCol(""), data, null);
    assertThatThrownBy(
            () ->
                Models.accelerate(multinomial()).setThresholds(new double[] {1, 1}).transform(data))
        .hasMessageContaining("thresholds has length 2");
  }

  @Test
  void columnsArePrunedAndFiltersReachTheScan() {
    Dataset<Row> scored = Models.accelerate(kMeans("euclidean")).transform(data);
    assertThat(planOf(scored.select("id"))).doesNotContain(BATCHES).contains("struct<id:bigint>");
    assertThat(planOf(scored.where("label > 1 and prediction < 8").select("id")))
        .containsOnlyOnce(BATCHES)
        .contains("GreaterThan(label,1.0)")
        .doesNotContain("weight");
  }

  @Test
  void queriesAboveTheBatchesSeeWhatTheyWouldOfSparks() {
    PipelineModel both =
        pipeline(pca(), kMeans("cosine"), kMeans("euclidean").setPredictionCol("other"), second());
    assertThat(planOf(Models.accelerate(both).transform(data)).split(BATCHES)).hasSize(5);
    assertSame(both, data, rows -> rows.drop("features"));
    assertSame(
        both,
        data,
        rows -> rows.where("label > 0 and (prediction < 4 or other > 9)").select("id", "second"));
    assertSame(both, data, rows -> rows.select(expr("input_file_name()"), col("prediction")));
    assertSame(
        both,
        data,
        rows -> {
          Dataset<Row> sizes = rows.groupBy("prediction").count();
          return rows.select("id", "prediction").join(sizes, "prediction").orderBy("id");
        });
  }

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void adaptiveExecutionEndsOverCachesAndShuffles() {
    Dataset<Row> cached = data.repartition(3, col("id")).cache();
    try {
      for (Dataset<Row> input :
          List.of(
              cached,
              cached.where("label > 0"),
              data.repartition(2),
              data.orderBy("id").limit(90))) {
        assertSame(kMeans("cosine"), input, rows -> rows.select("id", "prediction").orderBy("id"));
        assertSame(
            kMeans("cosine"),
            input,
            rows ->
                rows.where("prediction > 2 and prediction * label < 9")
                    .groupBy("prediction")
                    .count()
                    .orderBy("prediction"));
      }
    } finally {
      cached.unpersist();
    }
  }

  @Test
  void arraysScoreAsTheirVectorsDo() {
    for (String type : List.of("float32", "float64")) {
      data.select(functions.vector_to_array(col("features"), type).as("features"))
          .write()
          .parquet(path(type));
      Dataset<Row> arrays = Frames.SQL.read().parquet(path(type));
      Dataset<Row> vectors =
          arrays.select(functions.array_to_vector(col("features")).as("features"));
      PipelineModel stock =
          pipeline(
              pca(),
              kMeans("euclidean"),
              svc().setPredictionCol("svc"),
              linear().setPredictionCol("linear"),
              binomial().setPredictionCol("logistic").setRawPredictionCol(""));
      Dataset<Row> scored = Models.accelerate(stock).transform(arrays);
      assertThat(scored.schema().apply("features")).isEqualTo(arrays.schema().apply("features"));
      assertSameRows(scored.drop("features"), stock.transform(vectors).drop("features"));
    }
  }

  @Test
  void aBadRowIsNamedUnlessAConditionKeepsItFromTheModel() {
    String ones = "array_repeat(double(1), %d)".formatted(FEATURES);
    Dataset<Row> bad =
        Frames.SQL
            .range(0, 4, 1, 1)
            .selectExpr(
                "id",
                "case id when 0 then %s when 1 then array(double(null)) when 2 then array(1d) end as x"
                    .formatted(ones));
    Dataset<Row> scored = Models.accelerate(kMeans("cosine")).setFeaturesCol("x").transform(bad);
    assertThatThrownBy(scored.where("id = 1")::collectAsList)
        .hasMessageContaining("Column 'x' has an array with a null at index 0");
    assertThatThrownBy(scored.where("id = 2")::collectAsList)
        .hasMessageContaining("Column 'x' has a row of length 1, but the model takes 128");
    assertThatThrownBy(
            Models.accelerate(linear()).setFeaturesCol("x").transform(bad.where("id = 3"))
                ::collectAsList)
        .hasMessageContaining("Column 'x' has a null");
    assertThat(scored.select(when(col("id").lt(1), col("prediction"))).collectAsList())
        .filteredOn(row -> !row.isNullAt(0))
        .hasSize(1);
  }

  @Test
  void anEvaluatorCallsTheModelsOfItsColumnItself() {
    Dataset<Row> many = data.crossJoin(Frames.SQL.range(1, 25, 1, 1).toDF("copy")).coalesce(1);
    var multiclass = new MulticlassClassificationEvaluator().setWeightCol("weight");
    var logLoss = new MulticlassClassificationEvaluator().setMetricName("logLoss");
    var regression = new RegressionEvaluator();
    assertEvaluated(multinomial(), multiclass, many, 2);
    assertEvaluated(multinomial(), logLoss, data, 2);
    assertEvaluated(binomial(), new BinaryClassificationEvaluator(), data, 1);
    assertEvaluated(kMeans("euclidean"), regression, data.where("id % 3 > 0"), 1);
    assertEvaluated(linear(), regression, data, 1);

    Dataset<Row> scored = Models.accelerate(linear()).transform(data);
    assertThat(ScoredColumn.of(scored.drop("features"), "prediction")).isEmpty();
    assertThat(ScoredColumn.of(scored.withColumn("features", col("id")), "prediction")).isEmpty();
    assertThat(ScoredColumn.of(scored.withColumn("prediction", expr("-prediction")), "prediction"))
        .isEmpty();
    assertThat(ScoredColumn.of(scored.withColumnRenamed("prediction", "p"), "p")).isPresent();
    Column twice = col("prediction").as("prediction");
    assertThat(regression.evaluate(scored.select(twice, col("label")).select(twice, col("label"))))
        .isEqualTo(regression.evaluate(scored));
    assertThat(ScoredColumn.of(scored.cache(), "prediction")).isEmpty();
    scored.unpersist();
    Dataset<Row> bad = data.withColumn("features", expr("array(1d)"));
    assertThatThrownBy(() -> regression.evaluate(Models.accelerate(linear()).transform(bad)))
        .hasMessageContaining("Column 'features' has a row of length 1, but the model takes 128");
  }

  private static void assertEvaluated(
      Transformer stock, Evaluator ours, Dataset<Row> rows, int functions) {
    Dataset<Row> scored = Models.accelerate(stock).transform(rows);
    String column = ours.hasParam("rawPredictionCol") ? "rawPrediction" : "prediction";
    assertThat(ScoredColumn.of(scored, column).orElseThrow().outputs()).hasSize(functions);
    assertThat(ours.evaluate(scored))
        .isCloseTo(ours.evaluate(stock.transform(rows)), withinPercentage(1e-8));
  }

  @Test
  void localRowsAndStreamsAreScored() throws Exception {
    PipelineModel stock = pipeline(pca(), kMeans("euclidean"));
    assertSame(stock, Frames.SQL.createDataFrame(data.takeAsList(5), data.schema()), rows -> rows);
    // The writer is a class in one Spark and an interface in the other.
    Object writer =
        Models.accelerate(stock)
            .transform(Frames.SQL.readStream().schema(data.schema()).parquet(path("rows")))
            .writeStream();
    MethodUtils.invokeMethod(writer, "format", "memory");
    MethodUtils.invokeMethod(writer, "queryName", "scored");
    MethodUtils.invokeMethod(writer, "option", "checkpointLocation", path("checkpoint"));
    StreamingQuery query = (StreamingQuery) MethodUtils.invokeMethod(writer, "start");
    try {
      query.processAllAvailable();
    } finally {
      query.stop();
    }
    assertSameRows(
        Frames.SQL.table("scored").select("id", "components", "prediction").orderBy("id"),
        stock.transform(data).select("id", "components", "prediction").orderBy("id"));
  }

  @Test
  void aLongPartitionMovesToTheGpuIfThereIsOne() {
    Dataset<Row> many =
        Frames.SQL
            .range(0, 3000, 1, 1)
            .select(
                functions
                    .array_to_vector(expr("transform(sequence(1, 256), i -> sin(i * id + 1))"))
                    .as("features"));
    PCAModel wide =
        new PCAModel("pca", gaussian(256, 128), new DenseVector(new double[128]))
            .setInputCol("features")
            .setOutputCol("components");
    wide.set(wide.k(), 128);
    Stock.pca(1).fit(many); // So few rows would not be worth loading CUDA for.
    for (Transformer stock : List.of(wide, kMeans("euclidean", 128, 256))) {
      Dataset<Row> scored = Models.accelerate(stock).transform(many).drop("features");
      assertSameRows(scored, stock.transform(many).drop("features"));
      SparkPlan batches =
          scored.queryExecution().executedPlan().find(node -> node instanceof BatchScoreExec).get();
      assertThat(scored.takeAsList(2500)).hasSize(2500);
      assertThat(batches.longMetric("numGpuRows").value() > 0)
          .isEqualTo(!App.backend().equals("cpu"));
    }
  }

  @Test
  void fittedModelsAndTheirCopiesAreOursAndSaveAsSparks() throws IOException {
    Dataset<Row> binary = Frames.of(RandomRows.of(3, 60, 4, 2, Form.DENSE), 1);
    PipelineStage[] estimators = {
      Stock.pca(2),
      new KMeans().setMaxIter(1).setInitMode("random").setPredictionCol("cluster"),
      new LinearRegression().setPredictionCol("linear"),
      new LinearSVC().setMaxIter(2).setPredictionCol("svc").setRawPredictionCol("margin"),
      new LogisticRegression().setMaxIter(2)
    };
    PipelineModel fitted = new Pipeline().setStages(estimators).fit(binary).copy(ParamMap.empty());
    assertThat(fitted.stages()).allMatch(stage -> isOurs(stage) && ((Model<?>) stage).hasParent());
    LogisticRegressionModel last = (LogisticRegressionModel) fitted.stages()[4];
    assertThat(last.setThreshold(0.9).hasSummary()).isTrue();

    fitted.save(path("model"));
    try (Stream<Path> files = Files.walk(folder.resolve("model"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1))
            .doesNotContain("lockstep");
      }
    }
    PipelineModel loaded = PipelineModel.load(path("model"));
    assertThat(loaded.stages()).noneMatch(ScoringSuite::isOurs);
    assertThat(Models.accelerate(loaded).stages()).allMatch(ScoringSuite::isOurs);
    assertSameRows(fitted.transform(binary), loaded.transform(binary));
  }

  @Test
  void theModelsInsideOthersAreAccelerated() {
    double[] metrics = {0.5};
    CrossValidatorModel cross = Models.accelerate(new CrossValidatorModel("cv", svc(), metrics));
    assertThat(isOurs(cross.bestModel())).isTrue();
    assertThat(cross.avgMetrics()).isEqualTo(metrics);
    assertThat(
            isOurs(
                Models.accelerate(new TrainValidationSplitModel("split", pca(), metrics))
                    .bestModel()))
        .isTrue();
    OneVsRestModel stock =
        new OneVsRestModel(
            "ovr", Metadata.empty(), new ClassificationModel<?, ?>[] {svc(), binomial()});
    assertThat(Models.accelerate(stock).models()).allMatch(ScoringSuite::isOurs);
    LinearSVCModel subclass = new LinearSVCModel("own", coefficients(), 0) {};
    assertThat(Models.accelerate(subclass)).isSameAs(subclass);
  }

  @Test
  void fitsShareRowsThatPassThroughEqualModels() {
    Dataset<Row> cached = data.select("label", "features").cache();
    try {
      long before = EstimatorApiSuite.loads();
      PCAModel other =
          new PCAModel(
              "pca",
              new DenseMatrix(
                  FEATURES, OUTPUTS, new Random(9).doubles(FEATURES * OUTPUTS).toArray()),
              pca().explainedVariance());
      List<Long> loads = new ArrayList<>();
      for (PCAModel model : List.of(pca(), pca(), pca().copyValues(other, ParamMap.empty()))) {
        new LogisticRegression()
            .setFeaturesCol("components")
            .setMaxIter(1)
            .fit(Models.accelerate(model).transform(cached));
        loads.add(EstimatorApiSuite.loads() - before);
      }
      assertThat(loads).containsExactly(1L, 1L, 2L);
    } finally {
      cached.unpersist();
    }
  }

  /** Compares the schemas, and then the results of any query. */
  private static void assertSame(
      Transformer stock, Dataset<Row> input, UnaryOperator<Dataset<Row>> query) {
    Transformer ours = Models.accelerate(stock);
    assertThat(ours).isNotSameAs(stock);
    Dataset<Row> actual = ours.transform(input);
    Dataset<Row> expected = stock.transform(input);
    assertThat(actual.schema().json()).isEqualTo(expected.schema().json());
    assertThat(ours.transformSchema(input.schema()))
        .isEqualTo(stock.transformSchema(input.schema()));
    if (query != null) {
      assertSameRows(query.apply(actual), query.apply(expected));
    }
  }

  private static void assertSameRows(Dataset<Row> actual, Dataset<Row> expected) {
    List<Row> ours = actual.collectAsList();
    List<Row> sparks = expected.collectAsList();
    assertThat(ours).isNotEmpty().hasSameSizeAs(sparks);
    for (int row = 0; row < ours.size(); row++) {
      for (int column = 0; column < sparks.get(row).size(); column++) {
        Object value = ours.get(row).get(column);
        if (sparks.get(row).get(column) instanceof DenseVector vector) {
          assertThat(((DenseVector) value).values())
              .containsExactly(vector.values(), within(1e-11));
        } else {
          assertThat(value).isEqualTo(sparks.get(row).get(column));
        }
      }
    }
  }

  private static boolean isOurs(Transformer model) {
    return model.getClass().getName().startsWith("dev.lockstep.");
  }

  private static String planOf(Dataset<Row> query) {
    return query
        .queryExecution()
        .explainString(ExplainMode.fromString("formatted"))
        .replaceAll("\\(\\d+\\) " + BATCHES, "");
  }

  private static String path(String name) {
    return folder.resolve(name).toString();
  }

  private static PipelineModel pipeline(Transformer... stages) {
    return new PipelineModel("pipeline", stages);
  }

  private static KMeansModel kMeans(String distance) {
    return kMeans(distance, OUTPUTS, FEATURES);
  }

  private static KMeansModel kMeans(String distance, int k, int features) {
    Random random = new Random(4);
    org.apache.spark.mllib.linalg.Vector[] centres =
        Stream.generate(() -> random.doubles(features, -1, 1).toArray())
            .limit(k)
            .map(org.apache.spark.mllib.linalg.DenseVector::new)
            .toArray(org.apache.spark.mllib.linalg.Vector[]::new);
    return new KMeansModel(
        "kmeans", new org.apache.spark.mllib.clustering.KMeansModel(centres, distance, 0, 0));
  }

  /** Clusters the components. */
  private static KMeansModel second() {
    return kMeans("euclidean", FEATURES, OUTPUTS)
        .setFeaturesCol("components")
        .setPredictionCol("second");
  }

  private static PCAModel pca() {
    PCAModel model =
        new PCAModel("pca", gaussian(FEATURES, OUTPUTS), new DenseVector(new double[OUTPUTS]));
    model.set(model.k(), OUTPUTS);
    return model.setInputCol("features").setOutputCol("components");
  }

  private static LinearRegressionModel linear() {
    return new LinearRegressionModel("linear", coefficients(), 0.25);
  }

  private static LinearSVCModel svc() {
    return new LinearSVCModel("svc", coefficients(), 0.25);
  }

  private static LogisticRegressionModel binomial() {
    return new LogisticRegressionModel("binomial", coefficients(), 0.25);
  }

  private static LogisticRegressionModel multinomial() {
    Vector intercepts = new DenseVector(gaussian(OUTPUTS, 1).values());
    return new LogisticRegressionModel(
        "multinomial", gaussian(FEATURES, OUTPUTS).transpose(), intercepts, OUTPUTS, true);
  }

  private static Vector coefficients() {
    return new DenseVector(gaussian(FEATURES, 1).values());
  }

  private static DenseMatrix gaussian(int rows, int columns) {
    Random random = new Random(5);
    return new DenseMatrix(
        rows,
        columns,
        DoubleStream.generate(() -> random.nextGaussian() / 16)
            .limit((long) rows * columns)
            .toArray());
  }
}
