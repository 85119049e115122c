package dev.lockstep.internal.ml.logistic;

import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.internal.ml.train.LocalRows.Row;
import java.util.List;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.linalg.Matrices;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundsTest {
  private static final List<Row> ROWS = LocalRows.random(1, 300, 2, false);

  @Test
  void boundsThatDoNotBindChangeNothing() {
    Logistic.Fit free = fit(new LogisticRegression(), null, ROWS);
    Logistic.Fit bounded = fit(new LogisticRegression().setLowerBoundsOnCoefficients(row(-9, -9)));
    assertThat(bounded.coefficients()).containsExactly(free.coefficients(), within(1e-3));
    assertThat(bounded.intercepts()).containsExactly(free.intercepts(), within(1e-3));
  }

  @Test
  void theModelEndsOnBoundsThatBind() {
    Logistic.Fit fit =
        fit(
            new LogisticRegression()
                .setUpperBoundsOnCoefficients(row(0.5, POSITIVE_INFINITY))
                .setLowerBoundsOnIntercepts(Vectors.dense(new double[] {2})));
    assertThat(fit.coefficients()[0]).isCloseTo(0.5, within(1e-12));
    assertThat(fit.coefficients()[1]).as("it makes up for the intercept").isLessThan(-0.5);
    assertThat(fit.intercepts()).containsExactly(2);
  }

  @Test
  void aConstantFeatureMayHaveInfiniteBounds() {
    List<Row> rows =
        ROWS.stream()
            .map(row -> new Row(row.label(), 1, Vectors.dense(row.features().apply(0), 7)))
            .toList();
    LogisticRegression from =
        new LogisticRegression().setLowerBoundsOnCoefficients(row(3, NEGATIVE_INFINITY));
    assertThat(fit(from, Bounds.of(from, 2, 1), rows).coefficients())
        .containsExactly(new double[] {3, 0}, within(1e-12));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void oneClassAloneGivesAFiniteModelThatPredictsIt(int label) {
    LogisticRegression from = new LogisticRegression().setLowerBoundsOnCoefficients(row(0, 0));
    List<Row> rows = ROWS.stream().filter(row -> row.label() == label).toList();
    double[] history = fit(from, Bounds.of(from, 2, 1), rows).history();
    assertThat(history[history.length - 1]).isBetween(0.0, 1e-3);
  }

  @Test
  void badBoundsAreNamed() {
    assertRefused(
        new LogisticRegression().setLowerBoundsOnCoefficients(row(1, 2, 3)),
        "lowerBoundsOnCoefficients is 1 x 3, but the model has 1 x 2");
    assertRefused(
        new LogisticRegression().setUpperBoundsOnIntercepts(Vectors.dense(1, 2)),
        "upperBoundsOnIntercepts has 2 elements, but the model has 1");
    assertRefused(
        new LogisticRegression()
            .setLowerBoundsOnCoefficients(row(0, 2))
            .setUpperBoundsOnCoefficients(row(0, 1)),
        "Coefficient (0, 1) has the lower bound 2.0 and the upper bound 1.0");
    assertRefused(
        new LogisticRegression().setLowerBoundsOnCoefficients(row(POSITIVE_INFINITY, 0)),
        "Coefficient (0, 0) has the lower bound Infinity");
    assertRefused(
        new LogisticRegression()
            .setUpperBoundsOnIntercepts(Vectors.dense(new double[] {Double.NaN})),
        "Intercept 0 has the lower bound -Infinity and the upper bound NaN");
  }

  private static void assertRefused(LogisticRegression from, String message) {
    assertThatThrownBy(() -> Bounds.of(from, 2, 1))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }

  private static Matrix row(double... bounds) {
    return Matrices.dense(1, bounds.length, bounds);
  }

  private static Logistic.Fit fit(LogisticRegression from) {
    return fit(from, Bounds.of(from, 2, 1), ROWS);
  }

  private static Logistic.Fit fit(LogisticRegression from, Bounds bounds, List<Row> rows) {
    return new LocalRows(List.of(rows.subList(0, 50), rows.subList(50, rows.size())))
        .fit(new Logistic(RegressionSettings.of(from), false, 2, null, bounds), 2);
  }
}
