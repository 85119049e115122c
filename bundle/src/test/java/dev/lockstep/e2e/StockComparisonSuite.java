package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.Matrices;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.Params;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded data and parameters. A few iterations must take stock MLlib's very steps. */
class StockComparisonSuite {
  private static final int STEPS = 4;

  static IntStream seeds() {
    return IntStream.range(0, 6);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void linear(int seed) {
    LinearRegression ours =
        new LinearRegression().setSolver(seed < 4 ? "normal" : "l-bfgs").setMaxIter(STEPS);
    Stock.assertSame(vary(ours, seed), data(seed, 0), 1e-8);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void logistic(int seed) {
    LogisticRegression ours =
        new LogisticRegression().setMaxIter(STEPS).setFamily(seed == 1 ? "multinomial" : "auto");
    Stock.assertSame(vary(ours, seed), data(seed, seed % 2 == 0 ? 3 : 2), 1e-8);
  }

  /** These have so many coefficients that the solver runs on the device. */
  @Tag(Submission.FULL)
  @ParameterizedTest
  @CsvSource({"1,350000,3,SPARSE", "4,8400,125,DENSE"})
  void wideLogistic(int seed, int features, int classes, RandomRows.Form form) {
    Random random = new Random(seed);
    List<Row> rows = new ArrayList<>();
    for (Row row : RandomRows.of(seed, 130, 9, 2, form)) {
      int[] columns =
          IntStream.range(0, 9).map(j -> j * (features / 9) + random.nextInt(2)).toArray();
      Vector wide = Vectors.sparse(features, columns, row.<Vector>getAs(2).toArray());
      double label = classes == 2 ? row.getDouble(0) : rows.size() % classes;
      rows.add(
          RowFactory.create(
              label, row.get(1), form == RandomRows.Form.DENSE ? wide.toDense() : wide));
    }
    Stock.assertSame(
        vary(new LogisticRegression().setMaxIter(STEPS), seed), Frames.of(rows, 2), 1e-8);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5})
  void huber(int seed) {
    LinearRegression ours = new LinearRegression().setLoss("huber").setEpsilon(1.1 + seed / 10.0);
    Stock.assertSame(vary(ours, seed).setMaxIter(STEPS), data(seed, 0), 1e-8);
  }

  /** Only the first has bounds on its intercepts, and so is not centred. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void bounds(int seed) {
    int outputs = seed == 0 ? 1 : 3;
    double[] lower = new Random(seed).doubles(9L * outputs, -0.3, 0.1).toArray();
    double[] upper = Arrays.stream(lower).map(bound -> bound + 0.3).toArray();
    LogisticRegression ours =
        new LogisticRegression()
            .setMaxIter(STEPS)
            .setLowerBoundsOnCoefficients(Matrices.dense(outputs, 9, lower))
            .setUpperBoundsOnCoefficients(Matrices.dense(outputs, 9, upper).toSparseRowMajor());
    if (seed == 0) {
      ours.setLowerBoundsOnIntercepts(Vectors.dense(new double[] {0.5}));
    }
    Stock.assertSame(vary(ours, seed), data(seed, 2 + seed), 1e-8);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4, 5})
  void svc(int seed) {
    LinearSVC ours = new LinearSVC().setMaxIter(3).setThreshold(Double.POSITIVE_INFINITY);
    LinearSVCModel model = Stock.assertSame(vary(ours, seed), data(seed, 2), 1e-8);
    if (seed == 0) {
      assertThat(model.summary().recallByLabel()).containsExactly(1, 0);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0,random,euclidean",
    "1,k-means||,euclidean",
    "2,k-means||,euclidean",
    "3,k-means||,cosine",
    "6,random,cosine"
  })
  void kmeans(int seed, String start, String distance) {
    KMeans ours =
        new KMeans().setK(3 + seed).setSeed(seed).setInitMode(start).setDistanceMeasure(distance);
    Stock.assertSame(
        ours.setMaxIter(STEPS).setWeightCol(seed % 2 == 0 ? "" : "weight"), data(seed, 0));
  }

  @ParameterizedTest
  @CsvSource({"12,DENSE", "12,SPARSE", "260,MIXED"})
  void pca(int features, RandomRows.Form form) {
    Stock.assertSame(Stock.pca(3), Frames.of(RandomRows.of(1, 300, features, 0, form), 3));
  }

  @Test
  void rowsThatAreStoredAsFloatsGiveSparksModels() {
    Dataset<Row> data =
        Frames.of(RandomRows.mostlyFloats(RandomRows.of(8, 400, 12, 2, RandomRows.Form.MIXED)), 3);
    Stock.assertSame(new KMeans().setK(5).setMaxIter(3).setMaxBlockSizeInMB(0.002), data);
    Stock.assertSame(new LogisticRegression().setMaxIter(3).setMaxBlockSizeInMB(0.002), data, 1e-9);
  }

  @Test
  void aLargeMeanCostsKMeansNoDigits() {
    List<Row> rows =
        IntStream.range(0, 40).mapToObj(i -> Frames.row(0, 1, 1e9 + i % 2 + i / 1e3, 1e9)).toList();
    assertThat(new KMeans().setK(2).fit(Frames.of(rows, 2)).summary().trainingCost())
        .isCloseTo(0.00532, within(1e-5));
  }

  @Test
  void aMillionSparseColumns() {
    int d = 1_000_000;
    Random random = new Random(0);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      double strong = 10 * random.nextGaussian();
      int[] indices = {0, 1 + random.nextInt(d - 2), d - 1};
      rows.add(
          RowFactory.create(
              strong > 0 ? 1.0 : 0.0,
              1.0,
              Vectors.sparse(d, indices, new double[] {strong, 0.1, -strong})));
    }
    Dataset<Row> data = Frames.of(rows, 2);
    Vector coefficients = new LogisticRegression().setMaxIter(3).fit(data).coefficients();
    assertThat(coefficients.apply(0)).isPositive().isEqualTo(-coefficients.apply(d - 1));
    assertThat(new LinearRegression().setMaxIter(3).fit(data).summary().r2()).isGreaterThan(0.5);
    Vector[] centres =
        new KMeans().setK(2).setInitMode("random").setMaxIter(3).fit(data).clusterCenters();
    assertThat(centres[0].apply(0) * centres[1].apply(0)).isNegative();
  }

  /** Stock MLlib has no answer for such rows, but most of their columns are empty. */
  @Test
  void pcaOfRowsTooWideForACovariance() {
    List<Row> narrow = RandomRows.of(2, 100, 12, 0, RandomRows.Form.SPARSE);
    List<Row> wide = new ArrayList<>();
    for (Row row : narrow) {
      SparseVector x = row.getAs(2);
      wide.add(RowFactory.create(0.0, 1.0, Vectors.sparse(70_000, x.indices(), x.values())));
    }
    PCAModel expected = Stock.pca(1).fit(Frames.of(narrow, 3));
    PCAModel actual = Stock.pca(1).fit(Frames.of(wide, 3));
    Stock.assertClose(
        actual.explainedVariance().toArray(), expected.explainedVariance().toArray(), 1e-9);
    Stock.assertClose(
        Stock.withPositiveSums(actual.pc()),
        Arrays.copyOf(Stock.withPositiveSums(expected.pc()), 70_000),
        1e-8);
  }

  @Test
  void widePcaFindsEveryVectorOfARepeatedEigenvalue() {
    List<Row> rows = new ArrayList<>();
    for (int category = 0; category < 12; category++) {
      Vector hot = Vectors.sparse(5000, new int[] {category}, new double[] {1});
      rows.addAll(
          Collections.nCopies(category < 5 ? 20 : 24 - category, RowFactory.create(0.0, 1.0, hot)));
    }
    double[] shares = Stock.pca(4).fit(Frames.of(rows, 2)).explainedVariance().toArray();
    assertThat(shares[3]).isCloseTo(shares[0], within(1e-9));
  }

  @Test
  void aModelThatNoExecutorCanHoldIsRefusedWithTheSizes() {
    Vector wide = Vectors.sparse(1_000_000, new int[] {0}, new double[] {1});
    Dataset<Row> data =
        Frames.of(List.of(RowFactory.create(0.0, 1.0, wide), RowFactory.create(9.0, 1.0, wide)), 1);
    assertThatThrownBy(
            () -> new LogisticRegression().setOption("maxDeviceMemory", "200m").fit(data))
        .isInstanceOf(OutOfDeviceMemoryException.class)
        .hasMessageContainingAll(
            "1000000 features and 10 classes",
            "maxDeviceMemory",
            "GiB of heap on each executor",
            App.SPARK.isLocal() ? "spark.driver.memory" : "spark.executor.memory");
  }

  @Test
  void rowsThatStreamFromTheHostGiveTheSameModelAndTheBitsRepeat() {
    Dataset<Row> data = Frames.of(RandomRows.of(3, 3000, 20, 2, RandomRows.Form.MIXED), 5);
    LogisticRegression ours = new LogisticRegression().setMaxIter(STEPS);
    double[] resident = ours.fit(data).coefficients().toArray();
    assertThat(ours.fit(data).coefficients().toArray()).isEqualTo(resident);

    double[] streamed =
        ours.setOption("maxDeviceMemory", "128k").fit(data).coefficients().toArray();
    Stock.assertClose(streamed, resident, 1e-12);
    assertThat(ours.fit(data).coefficients().toArray()).isEqualTo(streamed);

    assertThatThrownBy(() -> ours.setOption("maxSpillMemory", "16k").fit(data))
        .isInstanceOf(OutOfDeviceMemoryException.class)
        .hasMessageContainingAll("128.0 KiB", "16.0 KiB", "maxSpillMemory");
    Residents.assertNone();
  }

  private static Dataset<Row> data(int seed, int classes) {
    return Frames.of(RandomRows.of(seed, 200, 9, classes, RandomRows.Form.values()[seed % 3]), 3);
  }

  private static <T extends Params> T vary(T estimator, int seed) {
    estimator.set("regParam", seed % 3 == 0 ? 0 : 0.05);
    if (estimator.hasParam("elasticNetParam")) {
      estimator.set("elasticNetParam", new double[] {0, 0, 1, 0.5, 0.3, 0}[seed]);
    }
    estimator.set("fitIntercept", seed != 3 && seed != 5);
    estimator.set("standardization", seed != 1 && seed != 4);
    if (seed > 0) {
      estimator.set("weightCol", "weight");
    }
    return estimator;
  }
}
