package dev.lockstep.internal.ml.score;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.Device;
import dev.lockstep.testing.LocalRanks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.mllib.clustering.KMeansModel;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests batches against Spark's arithmetic for one row. */
@SuppressWarnings("serial") // Threads never serialise its lambdas.
class BatchScorerTest {
  private static final int FEATURES = 300;
  private static final int OUTPUTS = 200;

  /** Enough to pass {@link SwitchingProduct#WORK_BEFORE_DEVICE}, with a short batch at the end. */
  private static final int ROWS = 1700;

  /** Too few to pass it. */
  private static final int FIRST_ROWS = 20;

  @BeforeAll
  static void afterAFitOnAGpu() {
    GpuUse.begin();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aProductMovesToTheDeviceAndKeepsItsValues(boolean transposed) {
    try (LocalRanks ranks = LocalRanks.onCpu(1)) {
      ranks.check(
          comm ->
              assertThat(project(transposed, () -> Optional.of(comm.device())))
                  .as("the dense rows after the first batch")
                  .isEqualTo(ROWS - FIRST_ROWS - (ROWS / 50 - 1)));
    }
  }

  @Test
  void itStaysOnTheHeapIfTheDeviceFails() {
    int[] asked = {0};
    Supplier<Optional<Device>> failing =
        () -> {
          asked[0]++;
          throw new IllegalStateException("This task has no GPU.");
        };
    assertThat(project(true, failing)).isZero();
    assertThat(asked[0]).isEqualTo(1);
  }

  /** A large mean cancels the digits of a product, and a midpoint is a tie but for rounding. */
  @ParameterizedTest
  @CsvSource({"euclidean,0", "euclidean,1e9", "cosine,0", "cosine,1e6"})
  void aClusterIsSparksAlsoBetweenTwoCentres(String distance, double mean) {
    Random random = new Random(1);
    List<double[]> centres =
        Stream.generate(() -> random.doubles(40, mean - 1, mean + 1).toArray()).limit(12).toList();
    NearestCentre nearest =
        new NearestCentre(
            new KMeansModel(
                centres.stream()
                    .map(org.apache.spark.mllib.linalg.DenseVector::new)
                    .toArray(org.apache.spark.mllib.linalg.Vector[]::new),
                distance,
                0,
                0));
    List<Vector> rows = new ArrayList<>();
    for (double[] one : centres) {
      for (double[] other : centres) {
        double[] middle = new double[one.length];
        Arrays.setAll(middle, j -> (one[j] + other[j]) / 2);
        rows.add(Vectors.dense(middle));
        rows.add(Vectors.dense(random.doubles(one.length, mean - 1, mean + 1).toArray()));
      }
    }
    try (BatchScorer<Integer> scorer = new BatchScorer<>(nearest, unused -> Optional.empty())) {
      assertThat(scorer.score(rows)).isEqualTo(rows.stream().map(nearest::apply).toList());
    }
  }

  /** Checks the projections of all kinds of rows, and returns how many a device made. */
  private static long project(boolean transposed, Supplier<Optional<Device>> devices) {
    Random random = new Random(2);
    AffineMap map =
        AffineMap.linear(
            new DenseMatrix(
                OUTPUTS,
                FEATURES,
                random.doubles(OUTPUTS * FEATURES, -1, 1).toArray(),
                transposed));
    List<Vector> rows = new ArrayList<>();
    for (int i = 0; i < ROWS; i++) {
      Vector dense = Vectors.dense(random.doubles(FEATURES, -1, 1).toArray());
      rows.add(
          i % 50 == 0
              ? Vectors.sparse(FEATURES, new int[] {i % FEATURES}, new double[] {2})
              : i % 9 == 0 ? dense.toSparse() : dense);
    }
    try (BatchScorer<Vector> scorer = new BatchScorer<>(map, unused -> devices.get())) {
      for (int from = 0, size = FIRST_ROWS; from < ROWS; from += size, size = scorer.batchRows()) {
        List<Vector> batch = rows.subList(from, Math.min(ROWS, from + size));
        List<Vector> results = scorer.score(batch);
        for (int i = 0; i < batch.size(); i++) {
          assertThat(Vectors.sqdist(results.get(i), map.apply(batch.get(i))))
              .isCloseTo(0, within(1e-22));
        }
      }
      return scorer.deviceRows();
    }
  }
}
