package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The option {@code computeType}, beside float64 on the same rows rounded to floats. */
class Float32Suite {
  private static final String OPTION = "computeType";

  @ParameterizedTest
  @CsvSource({"3,70000,DENSE", "40,900,MIXED", "600,900,DENSE"})
  void modelsAreThoseOfRoundedRowsToFloatsDigits(int features, int count, RandomRows.Form form) {
    List<Row> two = RandomRows.of(features, count, features, 2, form);
    List<Row> four = RandomRows.of(features, count, features, 4, form);
    List<Row> reals = RandomRows.of(features, count, features, 0, form);
    LogisticRegression logistic = new LogisticRegression();
    logistic.setRegParam(0.1).setMaxIter(4).setWeightCol("weight");
    for (List<Row> rows : List.of(two, four)) {
      assertNear(
          rows,
          (type, data) -> logistic.setOption(OPTION, type).fit(data).coefficientMatrix().toArray());
    }
    assertNear(
        reals,
        (type, data) ->
            new LinearRegression()
                .setOption(OPTION, type)
                .setSolver("l-bfgs")
                .setMaxIter(4)
                .fit(data)
                .coefficients()
                .toArray());
    assertNear(
        two,
        (type, data) ->
            Stock.pca(2).setOption(OPTION, type).fit(data).explainedVariance().toArray());
    assertNear(
        two,
        (type, data) ->
            new double[] {
              new KMeans()
                  .setOption(OPTION, type)
                  .setK(9)
                  .setInitMode("random")
                  .setSeed(1)
                  .setMaxIter(2)
                  .fit(data)
                  .summary()
                  .trainingCost()
            });
  }

  @Test
  void theNormalEquationsKeepFloat64() {
    List<Row> rows = RandomRows.of(1, 300, 20, 0, RandomRows.Form.DENSE);

    assertThat(
            new LinearRegression()
                .setOption(OPTION, " Float32 ")
                .fit(Frames.of(rows, 3))
                .coefficients())
        .isEqualTo(new LinearRegression().fit(Frames.of(rounded(rows), 3)).coefficients());
  }

  @ParameterizedTest
  @CsvSource({"label,3e10,1,1", "weight,1,3e10,1", "features,1,1,3e10", "features,1,1,1e300"})
  void aValueThatCouldOverflowIsRefused(String column, double label, double weight, double value) {
    Dataset<Row> data =
        Frames.of(List.of(RowFactory.create(label, weight, Vectors.dense(2, value))), 1);

    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                new LinearRegression()
                    .setOption(OPTION, "float32")
                    .setWeightCol("weight")
                    .fit(data))
        .withMessageContainingAll(
            "Column '" + column + "'", "Scale the column", "computeType=float64");
  }

  /** The CPU backend only rounds the rows. */
  private static void assertNear(List<Row> rows, BiFunction<String, Dataset<Row>, double[]> fit) {
    double[] actual = fit.apply("float32", Frames.of(rows, 3));
    double[] expected = fit.apply("float64", Frames.of(rounded(rows), 3));
    Stock.assertClose(actual, expected, 1e-4);
    assertThat(Arrays.equals(actual, expected))
        .as("float64's bits")
        .isEqualTo(App.backend().equals("cpu"));
  }

  private static List<Row> rounded(List<Row> rows) {
    return rows.stream()
        .map(row -> RowFactory.create(row.get(0), row.get(1), RandomRows.rounded(row.getAs(2))))
        .toList();
  }
}
