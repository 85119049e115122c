package dev.lockstep.internal.ml.kmeans;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.internal.ml.train.LocalRows.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The centres that k-means starts from, whatever the weights and wherever the rows lie. */
class SeedingTest {
  /** Later blocks of a partition go to lower ranks, and the first partition stays whole. */
  private static final LocalRows.Placement SPLIT =
      (partition, block, ranks) ->
          partition == 0 ? 1 : Math.floorMod(partition - Math.min(block / 2, ranks - 1), ranks);

  @Test
  void aFarRowOfNoWeightTakesNoCentreFromThreeBlobs() {
    List<Row> rows = new ArrayList<>();
    IntStream.range(0, 60).forEach(i -> rows.add(row(1, i % 3 * 10 + (i % 2 - 0.5) / 100)));
    rows.add(30, row(0, 1e6));
    double[] centres = centres(new LocalRows(List.of(rows)).fit(lloyd(3, 2, false, 20), 1));
    Arrays.sort(centres);
    assertThat(centres).containsExactly(new double[] {0, 10, 20}, within(1e-9));
  }

  @ParameterizedTest
  @CsvSource({"0,false", "2,false", "0,true", "2,true"})
  void rowsOfNoWeightAreAsIfTheyWereNotThere(int steps, boolean cosine) {
    List<Row> weighted = LocalRows.random(1, 40, 3, false);
    List<Row> mixed = new ArrayList<>();
    for (Row row : weighted) {
      mixed.addAll(List.of(row(0, -50, mixed.size(), 9), row));
    }
    List<Row> none = List.of(row(0, 7, -7, 7));
    Lloyd start = lloyd(8, steps, cosine, 0);
    assertThat(centres(new LocalRows(List.of(none, mixed)).fit(start, 2)))
        .isEqualTo(centres(new LocalRows(List.of(List.of(), weighted)).fit(start, 2)));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void aRowOfNoWeightIsNotOneOfTheDistinctRows(int steps) {
    List<Row> rows = new ArrayList<>(Collections.nCopies(50, row(1, 1)));
    rows.addAll(List.of(row(0, 1e6), row(1, 2), row(0, 3)));
    assertThat(centres(new LocalRows(List.of(rows)).fit(lloyd(4, steps, false, 5), 2)))
        .containsExactlyInAnyOrder(1, 2);
  }

  @ParameterizedTest
  @CsvSource({"0,false,false", "2,false,true", "0,true,true", "2,true,false"})
  void partitionsThatAreSplitOverRanksGiveTheSameStart(
      int steps, boolean sparse, boolean streamed) {
    List<List<Row>> partitions =
        IntStream.range(0, 3).mapToObj(seed -> LocalRows.random(seed, 400, 6, sparse)).toList();
    Lloyd start = lloyd(30, steps, false, 0);
    assertThat(centres(new LocalRows(partitions).placed(SPLIT).streamed(streamed).fit(start, 3)))
        .isEqualTo(centres(new LocalRows(partitions).fit(start, 1)));
  }

  @Test
  void theDistinctRowsOfSplitPartitionsComeInTheSameOrder() {
    List<Row> rows = new ArrayList<>(Collections.nCopies(500, row(1, 0)));
    rows.set(200, row(1, 5));
    rows.set(400, row(1, -5));
    List<List<Row>> partitions = List.of(List.of(row(1, 0)), rows);
    assertThat(centres(new LocalRows(partitions).placed(SPLIT).fit(lloyd(4, 0, false, 0), 3)))
        .containsExactly(0, 5, -5);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void theCandidatesMayExceedTheLargestObject(int ranks) {
    LocalRows rows =
        new LocalRows(
            List.of(LocalRows.random(1, 300, 40, false), LocalRows.random(2, 300, 40, true)));
    Lloyd start = lloyd(50, 2, false, 0);
    assertThat(centres(rows.fit(start, ranks, Map.of("maxObjectSize", "1k"))))
        .hasSize(50 * 40)
        .isEqualTo(centres(rows.fit(start, 1)));
  }

  @Test
  void theLastOfManyRowsIsFound() {
    List<Row> rows = new ArrayList<>(Collections.nCopies(140_000, row(1, 1)));
    rows.add(row(1, 2));
    assertThat(centres(new LocalRows(List.of(rows)).fit(lloyd(2, 2, false, 0), 1)))
        .containsExactly(1, 2);
  }

  private static Lloyd lloyd(int k, int steps, boolean cosine, int maxIter) {
    return new Lloyd(new Seeding(k, steps, 1, cosine), maxIter, 1e-4);
  }

  private static Row row(double weight, double... features) {
    return new Row(0, weight, Vectors.dense(features));
  }

  private static double[] centres(Lloyd.Fit fit) {
    return fit.centres().stream().flatMapToDouble(Arrays::stream).toArray();
  }
}
