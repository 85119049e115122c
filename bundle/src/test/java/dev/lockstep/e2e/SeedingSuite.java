package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.ml.KMeans;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The start of k-means, which reads single rows and each row's distance from the device. */
class SeedingSuite {
  @Test
  void aFarRowOfNoWeightTakesNoCentreFromThreeBlobs() {
    List<Row> rows = new ArrayList<>(List.of(Frames.row(0, 0, 1e6)));
    IntStream.range(0, 60)
        .forEach(i -> rows.add(Frames.row(0, 1, i % 3 * 10 + (i % 2 - 0.5) / 100)));
    double[] centres =
        Stock.centres(new KMeans().setK(3).setWeightCol("weight").fit(Frames.of(rows, 2)));
    Arrays.sort(centres);
    assertThat(centres).containsExactly(new double[] {0, 10, 20}, within(1e-9));
  }

  @Test
  void rowsThatAllHaveNoWeightAreRefused() {
    Dataset<Row> data = Frames.of(List.of(Frames.row(0, 0, 1), Frames.row(0, 0, 2)), 2);
    assertThatThrownBy(() -> new KMeans().setWeightCol("weight").fit(data))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("'weight' has the weight 0.0 in all 2 rows");
  }

  /** Under the cap, the rows spill and come in many pieces. Some sparse ones have no entries. */
  @ParameterizedTest
  @ValueSource(strings = {"auto", "320k"})
  void theCandidatesMayExceedTheLargestObject(String cap) {
    List<Row> rows = new ArrayList<>(RandomRows.of(1, 900, 40, 0, RandomRows.Form.DENSE));
    rows.addAll(RandomRows.of(2, 900, 40, 0, RandomRows.Form.SPARSE));
    for (int i = 1000; i < rows.size(); i += 10) {
      rows.set(i, RowFactory.create(0.0, 1.0, Vectors.sparse(40, new int[0], new double[0])));
    }
    KMeans ours = new KMeans().setK(6).setMaxIter(1).setOption("maxObjectSize", "1k");
    Stock.assertSame(ours.setOption("maxDeviceMemory", cap), Frames.of(rows, 4));
  }

  @ParameterizedTest
  @ValueSource(strings = {"random", "k-means||"})
  void onePartitionThatIsSpreadOverTheRanksGivesSparksCentres(String start) {
    KMeans ours = new KMeans().setK(5).setMaxIter(1).setInitMode(start).setMaxBlockSizeInMB(0.002);
    Stock.assertSame(ours, Frames.of(RandomRows.of(3, 300, 4, 0, RandomRows.Form.DENSE), 1));
  }

  /** A scan brings this many rows to the host in several pieces. */
  @Test
  void theLastOfManyRowsIsFound() {
    Dataset<Row> data =
        Frames.SQL
            .range(0, 600_000, 1, 1)
            .selectExpr("array(double(if(id = 599999, 2, 1))) as features");
    assertThat(Stock.centres(new KMeans().setRanks(1).setMaxIter(0).fit(data)))
        .containsExactly(1, 2);
  }
}
