package dev.lockstep.internal.ml.optim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.internal.ml.linear.LeastSquares;
import dev.lockstep.internal.ml.linear.LinearModel;
import dev.lockstep.internal.ml.logistic.Logistic;
import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.internal.ml.train.LocalRows.Row;
import dev.lockstep.testing.LocalRanks;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The solver on the device. Empty columns make a model wide, and must not change its steps. */
class WideModelTest {
  private static final int USED = 8;
  private static final int WIDE = MeanLoss.MIN_ON_DEVICE;
  private static final RegressionSettings RIDGE = new RegressionSettings(true, true, 0.1, 0, 3, 0);
  private static final Logistic BINOMIAL = new Logistic(RIDGE, false, 2, null, null);
  private static final Map<String, String> CAP = Map.of("maxDeviceMemory", "256m");

  @ParameterizedTest
  @CsvSource({"true,true,0,false", "false,false,1,false", "true,false,0.5,true"})
  void logisticRegressionTakesTheStepsOfTheHeap(
      boolean intercept, boolean standardised, double l1, boolean multinomial) {
    RegressionSettings settings = new RegressionSettings(intercept, standardised, 0.02, l1, 3, 0);
    Logistic algorithm = new Logistic(settings, multinomial, 2, null, null);
    int features = multinomial ? WIDE / 2 : WIDE;
    Logistic.Fit wide = onDevice(features).fit(algorithm, 2);

    assertSame(wide, rows(USED).fit(algorithm, 2), features);
  }

  @Test
  void leastSquaresScalesItsLabelThereToo() {
    LeastSquares algorithm = new LeastSquares(RIDGE, false);
    LinearModel wide = onDevice(WIDE).fit(algorithm, 1).model();
    LinearModel narrow = rows(USED).fit(algorithm, 1).model();

    assertThat(wide.history()).containsExactly(narrow.history(), within(1e-12));
    assertThat(wide.intercept()).isCloseTo(narrow.intercept(), within(1e-10));
  }

  @Test
  void allRanksTakeTheHeapIfOneDeviceIsFull() {
    AtomicInteger onHeap = new AtomicInteger();
    var fit = rows(WIDE).onMoreHeap(bytes -> onHeap.incrementAndGet()).onRank(BINOMIAL);
    try (LocalRanks ranks = LocalRanks.onCpu(2)) {
      var results =
          ranks.run(
              CAP,
              comm -> {
                DeviceBuffer other =
                    comm.device().allocate(ElementType.INT8, comm.rank() * (160L << 20));
                try (other) {
                  return fit.call(comm);
                }
              });

      assertThat(onHeap).hasValue(2);
      assertSame(results.get(0).orElseThrow(), rows(USED).fit(BINOMIAL, 2), WIDE);
    }
  }

  @Test
  void aSolverThatFitsNowhereIsRefusedWithBothCauses() {
    LocalRows rows =
        rows(WIDE)
            .onMoreHeap(
                bytes -> {
                  throw new IllegalArgumentException("The heap is small.");
                });

    assertThatThrownBy(() -> rows.fit(BINOMIAL, 1, Map.of("maxDeviceMemory", "64m")))
        .hasMessageContainingAll("neither", "64.0 MiB", "maxDeviceMemory", "The heap is small.");
  }

  private static void assertSame(Logistic.Fit wide, Logistic.Fit narrow, int features) {
    assertThat(wide.history()).containsExactly(narrow.history(), within(1e-12));
    assertThat(wide.intercepts()).containsExactly(narrow.intercepts(), within(1e-10));
    double[] used =
        IntStream.range(0, narrow.coefficients().length)
            .mapToDouble(i -> wide.coefficients()[i * (features / USED)])
            .toArray();
    assertThat(used).containsExactly(narrow.coefficients(), within(1e-10));
    assertThat(Vectors.dense(wide.coefficients()).numNonzeros())
        .isEqualTo(Vectors.dense(narrow.coefficients()).numNonzeros());
  }

  private static LocalRows onDevice(int features) {
    return rows(features)
        .onMoreHeap(
            bytes -> {
              throw new AssertionError("The solver left the device.");
            });
  }

  /** Returns the same rows, with their columns spread evenly over this many. */
  private static LocalRows rows(int features) {
    int[] columns = IntStream.range(0, USED).map(j -> j * (features / USED)).toArray();
    List<Row> rows =
        LocalRows.random(1, 100, USED, true).stream()
            .map(
                row ->
                    new Row(
                        row.label(),
                        row.weight(),
                        Vectors.sparse(features, columns, row.features().toArray())))
            .toList();
    return new LocalRows(List.of(rows.subList(0, 40), rows.subList(40, 100)));
  }
}
