package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Fits that are as large as the heap, or larger. {@link SmallHeapIT} sets the limits. */
class SmallHeapSuite {
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  @Test
  void fitsThatAreTooLargeAreRefusedWithTheSizesAndTheFix() {
    assertThatThrownBy(() -> new LogisticRegression().fit(wide(1 << 22, 2)))
        .hasMessageContainingAll("4194304 features", "iB of heap", "spark.driver.memory");
    assertThatThrownBy(() -> new LinearRegression().fit(wide(1 << 24, 2)))
        .hasMessageContainingAll("result of 129.0 MiB", "64.0 MiB", "spark.driver.maxResultSize");
    assertThatThrownBy(() -> new LogisticRegression().fit(wide(1 << 24, 20)))
        .hasMessageContainingAll("20 classes", "at most 2 GiB", "fewer features or classes");
    assertThatThrownBy(() -> new LogisticRegression().fit(wide(1 << 29, 2)))
        .hasMessageContaining("an array of 2147483648 numbers");
    assertThatThrownBy(() -> Stock.pca(2).fit(wide(4000, 2)))
        .hasMessageContainingAll("PCA of 4000 features", "of heap on the driver");
  }

  @Test
  void aSingleLabelNeedsNoCoefficients() {
    Row row = RowFactory.create(199.0, 1.0, Vectors.sparse(1 << 20, new int[0], new double[0]));
    assertThat(new LogisticRegression().fit(Frames.of(List.of(row), 1)).predict(row.getAs(2)))
        .isEqualTo(199);
  }

  static Stream<Named<IntConsumer>> fits() {
    return Stream.of(
        Named.of("L-BFGS", n -> new LogisticRegression().setTol(0).setMaxIter(13).fit(wide(n, 2))),
        Named.of(
            "L-BFGS on the heap, as the device is full",
            n ->
                new LogisticRegression()
                    .setOption("maxDeviceMemory", "48m")
                    .setTol(0)
                    .setMaxIter(13)
                    .fit(wide(n, 2))),
        Named.of(
            "OWL-QN of many classes on two ranks",
            n ->
                new LogisticRegression()
                    .setRanks(2)
                    .setRegParam(0.001)
                    .setElasticNetParam(0.5)
                    .setTol(0)
                    .setMaxIter(13)
                    .fit(wide(n / 10, 10))),
        Named.of("k-means", n -> new KMeans().setK(8).setMaxIter(2).fit(wide(n, 2))),
        Named.of("Lanczos", n -> Stock.pca(2).fit(wide(n, 2))));
  }

  @ParameterizedTest
  @MethodSource("fits")
  void theLargestFitThatIsAcceptedEnds(IntConsumer fit) {
    int first = (int) (HEAP / 100);
    int size = first;
    while (isRefused(fit, size)) {
      size = size * 9 / 10;
    }
    assertThat(size).isBetween(first / 32, first - 1);
  }

  /** At 12 bytes each, these rows' distances would not fit beside Spark. */
  @Test
  void kMeansKeepsNothingForEachRowOnTheHeap() {
    Dataset<Row> data =
        Frames.SQL
            .range(0, HEAP / 14, 1, 2)
            .selectExpr("array(if(id % 2 = 0, 0D, 1D)) as features");
    assertThat(Stock.centres(new KMeans().setInitSteps(1).setMaxIter(0).fit(data)))
        .containsExactlyInAnyOrder(0, 1);
  }

  private static boolean isRefused(IntConsumer fit, int size) {
    try {
      fit.accept(size);
      return false;
    } catch (RuntimeException e) {
      assertThat(e.getMessage()).containsAnyOf("of heap on", "but the driver accepts");
      return true;
    }
  }

  /** Returns sparse rows, whose few columns have unlike scales. */
  static Dataset<Row> wide(int features, int classes) {
    Random random = new Random(0);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      int[] indices = {0, 1 + random.nextInt(5), features - 1};
      double[] values = {30 * random.nextGaussian(), random.nextDouble(), 9 * random.nextDouble()};
      rows.add(
          RowFactory.create(
              (double) (i % classes), 1.0, Vectors.sparse(features, indices, values)));
    }
    return Frames.of(rows, 2);
  }
}
