package dev.lockstep.internal.columns;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchOrderTest {
  @Test
  void eachEpochHasEachRowOnceInBatchesThatDifferByAtMostOne() {
    Random random = new Random(1);
    for (int trial = 0; trial < 300; trial++) {
      int rows = trial < 70 ? trial + 1 : 1 + random.nextInt(2000);
      int count = 1 + random.nextInt(40);
      BatchOrder order = new BatchOrder(rows, count, random.nextLong());
      int epoch = random.nextInt(5);

      assertThat(epoch(order, epoch).sorted().toArray())
          .isEqualTo(LongStream.range(0, rows).toArray());
      for (int batch = 0; batch < count; batch++) {
        assertThat(order.realRows(batch)).isBetween(rows / count, (rows + count - 1) / count);
      }
    }
  }

  @Test
  void theOrderChangesWithTheSeedTheRankAndTheEpoch() {
    Set<List<Long>> orders = new HashSet<>();
    for (int i = 0; i < 27; i++) {
      BatchOrder order = new BatchOrder(100, 3, BatchOrder.keyOf(i % 3, i / 3 % 3));
      orders.add(epoch(order, i / 9).boxed().toList());
    }

    assertThat(orders).hasSize(27);
  }

  /** Neighbouring rows are often alike, so they must not tend to share a batch. */
  @ParameterizedTest
  @ValueSource(ints = {5, 16, 17, 60})
  void anyTwoRowsAreEquallyLikelyToComeFirst(int rows) {
    BatchOrder order = new BatchOrder(rows, 1, 7);
    int pairs = rows * (rows - 1);
    int expected = 20;
    int[] seen = new int[rows * rows];
    for (int epoch = 0; epoch < expected * pairs; epoch++) {
      seen[(int) (order.row(epoch, 0) * rows + order.row(epoch, 1))]++;
    }

    double chiSquared =
        IntStream.range(0, seen.length)
            .filter(pair -> pair / rows != pair % rows)
            .mapToDouble(pair -> Math.pow(seen[pair] - expected, 2) / expected)
            .sum();
    assertThat(chiSquared).isLessThan(pairs + 5 * Math.sqrt(2.0 * pairs));
  }

  @Test
  void aShardMayHaveMoreRowsThanAnIntCounts() {
    BatchOrder order = new BatchOrder(5_000_000_000L, 5_000_000, 3);

    assertThat(order.realRows(4_999_999)).isEqualTo(1000);
    assertThat(IntStream.range(0, 1000).mapToObj(slot -> order.row(4_999_999, slot)))
        .doesNotHaveDuplicates()
        .allMatch(row -> row >= 0 && row < 5_000_000_000L)
        .anyMatch(row -> row > 1L << 32);
  }

  private static LongStream epoch(BatchOrder order, long epoch) {
    return LongStream.range(epoch * order.count(), (epoch + 1) * order.count())
        .flatMap(
            step ->
                IntStream.range(0, order.realRows(step)).mapToLong(slot -> order.row(step, slot)));
  }
}
