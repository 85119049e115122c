package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Input that is valid but unusual, against stock MLlib, and input that is not valid. */
class AwkwardInputSuite {
  private static final List<Row> ROWS = RandomRows.of(7, 60, 3, 2, RandomRows.Form.DENSE);

  @AfterAll
  static void everyFitFreedItsRows() {
    Residents.assertNone();
  }

  @Test
  void emptyPartitionsOneLabelInEachAndOneOfZeros() {
    Row zeros = RowFactory.create(0.0, 1.0, Vectors.sparse(3, new int[0], new double[0]));
    assertAllAsStock(
        Frames.ofPartitions(
            List.of(
                List.of(),
                withLabel(0),
                List.of(),
                withLabel(1),
                List.of(zeros, zeros),
                List.of())));
  }

  @Test
  void anExecutorWithNoRowsAfterACoalesceAndIntegerAndFloatColumns() {
    assertAllAsStock(
        Frames.of(ROWS, 4)
            .coalesce(1)
            .selectExpr("int(label) as label", "float(weight) as weight", "features"));
  }

  @Test
  void aUnionWithConstantAndDuplicateColumns() {
    List<Row> rows = new ArrayList<>();
    for (Row row : ROWS) {
      double[] x = row.<Vector>getAs(2).toArray();
      rows.add(Frames.row(row.getDouble(0), row.getDouble(1), x[0], 2, x[1], x[0], 0));
    }
    Dataset<Row> data = Frames.of(rows.subList(0, 25), 1).union(Frames.of(rows.subList(25, 60), 2));
    Stock.assertSame(new LogisticRegression().setMaxIter(2), data, 1e-8);
    Stock.assertSame(Stock.pca(2), data);
    LinearRegressionModel model =
        Stock.assertSame(new LinearRegression().setTol(1e-12), data, 1e-5);
    assertThat(model.coefficients().apply(1)).isZero();
    assertThat(model.coefficients().apply(3))
        .isCloseTo(model.coefficients().apply(0), within(1e-12));
  }

  /** Stock MLlib takes the rounding of such a column's variance for a signal. */
  @Test
  void aConstantThatIsNoBinaryFractionGetsNoCoefficientInSparseRowsEither() {
    List<Row> rows = new ArrayList<>();
    for (Row row : ROWS) {
      Vector x =
          Vectors.sparse(9, new int[] {0, 1}, new double[] {0.1, row.<Vector>getAs(2).apply(0)});
      rows.add(RowFactory.create(row.get(0), row.get(1), x));
    }
    Vector coefficients =
        new LinearRegression().setWeightCol("weight").fit(Frames.of(rows, 3)).coefficients();
    assertThat(coefficients.toSparse().indices()).containsExactly(1);
  }

  @Test
  void fewerRowsThanRanksAndAConstantLabel() {
    Dataset<Row> data = Frames.of(List.of(Frames.row(1, 1, 2, 3)), 3);
    Stock.assertSame(new LinearRegression(), data, 0);
    Stock.assertSame(new LogisticRegression(), data, 0);
    Stock.assertSame(new LogisticRegression().setFamily("multinomial"), data, 0);
    assertThat(Stock.centres(new KMeans().fit(data))).containsExactly(2, 3);
    Stock.assertSame(
        new LinearRegression().setFitIntercept(false), Frames.of(withLabel(1), 2), 1e-9);
    Stock.assertSame(new LogisticRegression(), Frames.of(withLabel(0), 2), 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"float", "double"})
  void anArrayColumn(String type) {
    Dataset<Row> data =
        Frames.SQL
            .range(0, 30, 1, 3)
            .selectExpr("array(%1$s(hash(id)), %1$s(id * 1e8)) as features".formatted(type));
    Stock.assertSame(new KMeans().setK(3).setMaxIter(2).setInitMode("random"), data);
  }

  @ParameterizedTest
  @ValueSource(strings = {"random", "k-means||"})
  void aKAboveTheDistinctRowsGivesACentreForEach(String start) {
    List<Row> rows = new ArrayList<>(Collections.nCopies(200, Frames.row(0, 1, 0)));
    rows.addAll(List.of(Frames.row(0, 1, 0.001), Frames.row(0, 1, 1), Frames.row(0, 1, 1000)));
    KMeansModel model = new KMeans().setK(6).setInitMode(start).fit(Frames.of(rows, 3));
    assertThat(Stock.centres(model)).containsExactlyInAnyOrder(0, 0.001, 1, 1000);
  }

  static Stream<Arguments> badRows() {
    Vector fine = Vectors.dense(new double[] {1, 2, 3});
    return Stream.of(
        Arguments.of(RowFactory.create(0.0, 1.0, null), "'features' has null"),
        Arguments.of(Frames.row(0, 1, 1, Double.NaN, 3), "'features' has NaN at index 1"),
        Arguments.of(
            RowFactory.create(
                0.0,
                1.0,
                Vectors.sparse(3, new int[] {2}, new double[] {Double.NEGATIVE_INFINITY})),
            "'features' has -Infinity at index 2"),
        Arguments.of(Frames.row(0, 1, 1, 2), "'features' has vectors of the lengths 3 and 2"),
        Arguments.of(Frames.row(0, -0.5, 1, 2, 3), "'weight' has the weight -0.5"),
        Arguments.of(RowFactory.create(0.0, null, fine), "'weight' has null"),
        Arguments.of(RowFactory.create(null, 1.0, fine), "'label' has null"),
        Arguments.of(
            Frames.row(1.5, 1, 1, 2, 3), "'label' has the label 1.5, in row 1 of partition 1"),
        Arguments.of(Frames.row(-1, 1, 1, 2, 3), "'label' has the label -1.0"),
        Arguments.of(Frames.row(2, 1, 1, 2, 3), "'label' has 3 classes, up to the label 2.0"));
  }

  @ParameterizedTest
  @MethodSource("badRows")
  void aBadRowIsNamed(Row bad, String message) {
    Dataset<Row> data = Frames.ofPartitions(List.of(ROWS, List.of(ROWS.get(0), bad)));
    assertRefused(
        new LogisticRegression().setWeightCol("weight").setFamily("binomial"), data, message);
  }

  @Test
  void aBadDatasetIsNamed() {
    Dataset<Row> data = Frames.of(ROWS, 2);
    Row zero = Frames.row(0, 0, 0, 0);
    assertRefused(
        new LinearRegression(), data.where("false"), "empty: column 'features' has 0 rows");
    assertRefused(new KMeans(), Frames.of(List.of(), 2), "empty: column 'features' has 0 rows");
    assertRefused(
        Stock.pca(1), Frames.ofPartitions(List.of(ROWS, List.of(zero))), "lengths 2 and 3");
    assertRefused(Stock.pca(4), data, "k is 4, but column 'features' has vectors of length 3");
    assertRefused(Stock.pca(1), Frames.of(List.of(zero), 1), "has 1 row");
    assertRefused(
        new LinearRegression().setWeightCol("weight"),
        Frames.of(List.of(zero), 1),
        "'weight' has the weight 0.0 in all");
    assertRefused(
        new KMeans().setDistanceMeasure("cosine"),
        Frames.of(List.of(zero), 1),
        "1 vector(s) of zeros");

    assertRefused(new LinearSVC(), Frames.of(withLabel(0), 1), "has 1 class(es)");
    assertRefused(new LinearSVC(), data.selectExpr("label * 2 as label", "features"), "OneVsRest");
    assertRefused(
        new LogisticRegression().setThresholds(new double[] {1, 1, 1}), data, "3 thresholds");
    assertRefused(
        new LinearRegression().setFitIntercept(false).setRegParam(1),
        Frames.of(withLabel(1), 1),
        "label 1.0 in every row");
  }

  private static void assertRefused(Estimator<?> estimator, Dataset<Row> data, String message) {
    assertThatThrownBy(() -> estimator.fit(data))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }

  private static void assertAllAsStock(Dataset<Row> data) {
    Stock.assertSame(new LinearRegression().setWeightCol("weight"), data, 1e-9);
    Stock.assertSame(new LogisticRegression().setWeightCol("weight").setMaxIter(2), data, 1e-9);
    Stock.assertSame(new KMeans().setWeightCol("weight").setMaxIter(2).setInitMode("random"), data);
    Stock.assertSame(Stock.pca(2), data);
  }

  private static List<Row> withLabel(double label) {
    return ROWS.stream().filter(row -> row.getDouble(0) == label).toList();
  }
}
