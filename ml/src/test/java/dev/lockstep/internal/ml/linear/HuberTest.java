package dev.lockstep.internal.ml.linear;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.internal.ml.train.LocalRows.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HuberTest {
  private static final RegressionSettings SETTINGS =
      new RegressionSettings(true, true, 0, 0, 100, 1e-9);

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void outliersThatMisleadLeastSquaresHardlyMoveIt(boolean sparse) {
    Random noise = new Random(0);
    List<Row> rows = new ArrayList<>();
    for (Row row : LocalRows.random(1, 400, 3, sparse)) {
      double label = 5 + 2 * row.features().apply(0) - row.features().apply(2);
      label += rows.size() % 40 == 0 ? 300 : 0.01 * noise.nextGaussian();
      rows.add(new Row(label, row.weight(), row.features()));
    }
    LocalRows data = new LocalRows(List.of(rows.subList(0, 150), rows.subList(150, 400)));

    LinearModel model = data.fit(new Huber(SETTINGS, 1.35), 2).model();

    assertThat(model.coefficients()).containsExactly(new double[] {2, 0, -1}, within(0.005));
    assertThat(model.intercept()).isCloseTo(5, within(0.005));
    assertThat(model.scale()).isBetween(0.003, 0.015);
    assertThat(data.fit(new LeastSquares(SETTINGS, true), 2).model().intercept()).isGreaterThan(6);
  }
}
