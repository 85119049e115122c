package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.pca.Covariance;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.Moments;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Published answers, from the folder that {@code -Dlockstep.reference} names. */
class ReferenceSuite {
  static final String FOLDER = "spark.test.reference";

  /** A data set has many cases, which need not each load it. */
  private static final FitScope SCOPE = new FitScope();

  private record Reference(String name, JsonNode expected, List<Row> rows, Dataset<Row> frame) {
    static Reference read(Path folder) throws IOException {
      JsonNode expected = new ObjectMapper().readTree(folder.resolve("expected.json").toFile());
      int first = expected.get("weighted").asBoolean() ? 2 : 1;
      List<Row> rows =
          Files.readAllLines(folder.resolve("data.csv")).stream()
              .skip(1)
              .map(line -> Stream.of(line.split(",")).mapToDouble(Double::parseDouble).toArray())
              .map(
                  all ->
                      Frames.row(
                          all[0],
                          first == 2 ? all[1] : 1,
                          Arrays.copyOfRange(all, first, all.length)))
              .toList();
      assertThat(rows).hasSize(expected.get("numRows").asInt());
      return new Reference(expected.get("name").asText(), expected, rows, Frames.of(rows, 3));
    }

    <M extends Model<M>> M fit(Estimator<M> estimator) {
      return SCOPE.fit(estimator, frame);
    }
  }

  @AfterAll
  static void freeTheRows() {
    SCOPE.close();
  }

  @TestFactory
  Stream<DynamicTest> everyCase() throws IOException {
    String folder = App.SPARK.getConf().get(FOLDER, "");
    assumeFalse(folder.isEmpty(), "No reference data was named.");
    List<DynamicTest> tests = new ArrayList<>();
    try (Stream<Path> sets = Files.list(Path.of(folder))) {
      for (Path path : sets.filter(Files::isDirectory).sorted().toList()) {
        Reference set = Reference.read(path);
        for (int ranks : ranksFor(set)) {
          for (JsonNode answer : set.expected.get("cases")) {
            tests.add(
                DynamicTest.dynamicTest(
                    set.name + " on " + ranks, () -> check(set, answer, ranks)));
          }
        }
      }
    }
    assertThat(tests).isNotEmpty();
    return tests.stream();
  }

  /** NIST's regressions are the hard ones, so they also run alone and on as many ranks as fit. */
  private static List<Integer> ranksFor(Reference set) {
    boolean hard =
        set.name.startsWith("nist") && set.expected.get("kind").asText().equals("linear");
    int most = App.backend().equals("cpu") ? 3 : App.defaultRanks();
    return hard ? Stream.of(1, most).distinct().toList() : List.of(App.defaultRanks());
  }

  private static void check(Reference set, JsonNode answer, int ranks) {
    switch (set.expected.get("kind").asText()) {
      case "linear" -> linear(set, answer, ranks);
      case "binomial", "multinomial" -> logistic(set, answer);
      case "summary" -> summary(set, answer);
      case "pca" -> pca(set, answer);
      case "kmeans" -> kmeans(set, answer);
      default -> throw new AssertionError("An unknown kind: " + set.expected.get("kind"));
    }
  }

  private static void linear(Reference set, JsonNode answer, int ranks) {
    LinearRegression estimator = new LinearRegression().setRanks(ranks).setTol(0).setMaxIter(500);
    if (set.expected.get("weighted").asBoolean()) {
      estimator.setWeightCol("weight");
    }
    LinearRegressionModel model = set.fit(configured(estimator, answer));
    LinearRegressionTrainingSummary summary = model.summary();
    assertMatches(answer, "coefficients", model.coefficients().toArray());
    assertMatches(answer, "intercept", model.intercept());
    if (answer.has("r2")) {
      assertMatches(answer, "r2", summary.r2());
    }
    if (answer.has("coefficientStandardErrors")) {
      double[] errors = summary.coefficientStandardErrors();
      assertMatches(
          answer, "coefficientStandardErrors", Arrays.copyOf(errors, model.numFeatures()));
      if (model.getFitIntercept()) {
        assertMatches(answer, "interceptStandardError", errors[model.numFeatures()]);
      }
      double squares = summary.meanSquaredError() * summary.numInstances();
      assertMatches(
          answer, "residualStandardDeviation", Math.sqrt(squares / summary.degreesOfFreedom()));
    }
  }

  private static void logistic(Reference set, JsonNode answer) {
    LogisticRegressionModel model =
        set.fit(configured(new LogisticRegression().setTol(0).setMaxIter(500), answer));
    if (answer.has("coefficients")) {
      assertMatches(answer, "coefficients", model.coefficients().toArray());
      assertMatches(answer, "intercept", model.intercept());
    } else {
      double[] history = model.summary().objectiveHistory();
      assertMatches(answer, "coefficientMatrix", model.coefficientMatrix().transpose().toArray());
      assertMatches(answer, "interceptVector", model.interceptVector().toArray());
      assertMatches(answer, "logLikelihood", -history[history.length - 1] * set.rows.size());
    }
  }

  private record FindMoments() implements Algorithm<Moments> {
    @Override
    public Footprint footprint(RowStats stats) {
      return new Covariance(1).footprint(stats);
    }

    @Override
    public Optional<Moments> fit(FitContext context) {
      return Optional.of(Moments.of(context));
    }
  }

  /** No model shows the features' moments, on which all of them rest. */
  private static void summary(Reference set, JsonNode answer) {
    try (FitRunner runner =
        FitRunner.on(
            set.frame(),
            new Columns("features", "", false, ""),
            new PCA(),
            0,
            Passes.Forecast.NONE)) {
      Moments moments = runner.run(new FindMoments());
      assertMatches(answer, "count", runner.stats().rows());
      assertMatches(answer.get("mean"), answer.get("meanTolerance"), moments.mean());
      assertMatches(answer, "standardDeviation", moments.deviations(runner.stats()));
    }
  }

  private static void pca(Reference set, JsonNode answer) {
    PCAModel model = set.fit(Stock.pca(answer.get("k").asInt()));
    double[] expected = numbers(answer.get("components")).toArray();
    double[] actual = model.pc().toArray();
    int d = model.pc().numRows();
    double[] signed = new double[actual.length];
    Arrays.setAll(signed, i -> actual[i] * Math.signum(actual[i / d * d] * expected[i / d * d]));
    assertMatches(answer, "components", signed);
    assertMatches(answer, "explainedVariance", model.explainedVariance().toArray());
  }

  /** Only some starts reach the optimum. */
  private static void kmeans(Reference set, JsonNode answer) {
    KMeansModel best =
        LongStream.range(0, 8)
            .mapToObj(
                seed ->
                    set.fit(
                        new KMeans()
                            .setK(answer.get("k").asInt())
                            .setTol(0)
                            .setMaxIter(100)
                            .setSeed(seed)))
            .min(Comparator.comparingDouble(model -> model.summary().trainingCost()))
            .orElseThrow();
    Vector[] centres = best.clusterCenters();
    long[] sizes = best.summary().clusterSizes();
    List<Integer> order =
        IntStream.range(0, centres.length)
            .boxed()
            .sorted(Comparator.comparingDouble(c -> centres[c].apply(0)))
            .toList();
    assertMatches(answer.get("cost"), answer.get("costTolerance"), best.summary().trainingCost());
    assertMatches(
        answer,
        "centers",
        order.stream().flatMapToDouble(c -> Arrays.stream(centres[c].toArray())).toArray());
    assertMatches(answer, "clusterSizes", order.stream().mapToDouble(c -> sizes[c]).toArray());
  }

  private static <T extends Params> T configured(T estimator, JsonNode answer) {
    List.of("fitIntercept", "standardization")
        .forEach(name -> estimator.set(name, answer.get(name).asBoolean()));
    List.of("regParam", "elasticNetParam")
        .forEach(name -> estimator.set(name, answer.get(name).asDouble()));
    return estimator;
  }

  private static void assertMatches(JsonNode answer, String name, double... actual) {
    assertMatches(answer.get(name), answer.get("tolerance"), actual);
  }

  private static void assertMatches(JsonNode published, JsonNode tolerance, double... actual) {
    double[] expected = numbers(published).toArray();
    double relative = tolerance.get("rel").asDouble();
    assertThat(actual).hasSameSizeAs(expected);
    for (int i = 0; i < expected.length; i++) {
      double bound = tolerance.get("abs").asDouble() + relative * Math.abs(expected[i]);
      assertThat(actual[i])
          .as("number %d of %s", i, published)
          .isCloseTo(expected[i], within(bound > 0 ? bound : relative));
    }
  }

  private static DoubleStream numbers(JsonNode node) {
    return node.isArray()
        ? IntStream.range(0, node.size())
            .mapToObj(node::get)
            .flatMapToDouble(ReferenceSuite::numbers)
        : DoubleStream.of(node.asDouble());
  }
}
