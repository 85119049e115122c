package dev.lockstep.internal.ml.svc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.internal.ml.train.LocalRows.Row;
import java.util.List;
import org.apache.spark.ml.linalg.Vectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HingeTest {
  private static final double PENALTY = 0.01;
  private static final Hinge HINGE =
      new Hinge(new RegressionSettings(true, false, PENALTY, 0, 100, 1e-9));

  /** Only the rows at 2 and 6 are support vectors. */
  @Test
  void findsTheWidestMargin() {
    List<Row> left = List.of(row(0, -20), row(0, 1), row(0, 2));
    List<Row> right = List.of(row(1, 6), row(1, 7));
    Hinge.Fit fit = new LocalRows(List.of(left, right)).fit(HINGE, 2);
    assertThat(fit.coefficients()[0]).isCloseTo(0.5, within(0.01));
    assertThat(fit.intercept()).isCloseTo(-2, within(0.04));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theHistoryEndsWithTheModelsObjective(boolean sparse) {
    List<Row> rows = LocalRows.random(1, 300, 8, sparse);
    Hinge.Fit fit =
        new LocalRows(List.of(rows.subList(0, 100), rows.subList(100, 300))).fit(HINGE, 3);
    var coefficients = Vectors.dense(fit.coefficients());
    double objective = PENALTY / 2 * coefficients.dot(coefficients);
    double weight = rows.stream().mapToDouble(Row::weight).sum();
    for (Row row : rows) {
      double score = row.features().dot(coefficients) + fit.intercept();
      objective += row.weight() / weight * Math.max(0, row.label() == 1 ? 1 - score : 1 + score);
    }
    assertThat(fit.history()[fit.history().length - 1])
        .isCloseTo(objective, within(1e-12))
        .isLessThan(0.9 * fit.history()[0]);
  }

  private static Row row(double label, double feature) {
    return new Row(label, 1, Vectors.dense(new double[] {feature}));
  }
}
