package dev.lockstep.internal.spark.resident;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.resident.PartitionSize;
import dev.lockstep.internal.spark.placement.RankSlot;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BalancerTest {
  @Test
  void ranksThatAreEvenEnoughKeepWhatTheyHave() {
    List<RankSlot> slots = slots(2);
    assertThat(Balancer.plan(copies(slots, 600, 400), slots, true)).isEmpty();
  }

  @Test
  void aPartitionIsSplitOnlyWhereThatIsAllowedAndWholeOnesCannotDo() {
    List<RankSlot> slots = slots(2);
    assertThat(Balancer.plan(copies(slots, 900, 100), slots, false)).isEmpty();
    assertThat(Balancer.plan(copies(slots, 900, 100), slots, true))
        .extracting(Balancer.Piece::from)
        .containsExactly(0L, 500L);
    assertThat(Balancer.plan(copies(slots, 400, 10, 400, 10), slots, true))
        .allMatch(piece -> piece.from() == 0 && piece.to() == Long.MAX_VALUE)
        .isNotEmpty();
  }

  @Test
  void piecesCoverTheirCopiesOnceAndLeaveTheRanksEven() {
    Random random = new Random(1);
    for (int trial = 0; trial < 500; trial++) {
      List<RankSlot> slots = slots(1 + random.nextInt(9));
      long[] sizes =
          random
              .doubles(1 + random.nextInt(20))
              .mapToLong(x -> (long) (1e6 * x * x * x) + 64)
              .toArray();
      List<PartitionStatus<Boolean>> copies = copies(slots, sizes);
      List<Balancer.Piece> plan = Balancer.plan(copies, slots, true);
      long[] byRank = new long[slots.size()];
      for (PartitionStatus<Boolean> copy : copies) {
        List<Balancer.Piece> own = plan.stream().filter(piece -> piece.copy() == copy).toList();
        assertThat(own).map(Balancer.Piece::rank).doesNotHaveDuplicates();
        long covered = 0;
        for (Balancer.Piece piece : own) {
          assertThat(piece.from()).isEqualTo(covered);
          covered = piece.to();
          byRank[piece.rank()] += Math.min(piece.to(), copy.bytes()) - piece.from();
        }
        assertThat(covered).isEqualTo(own.isEmpty() ? 0 : Long.MAX_VALUE);
        byRank[slots.indexOf(copy.slot())] += own.isEmpty() ? copy.bytes() : 0;
      }
      long most = (long) Math.ceil(Balancer.SLACK * Arrays.stream(sizes).sum() / slots.size());
      assertThat(Arrays.stream(byRank)).allSatisfy(bytes -> assertThat(bytes).isBetween(1L, most));
    }
  }

  private static List<RankSlot> slots(int count) {
    return IntStream.range(0, count).mapToObj(e -> new RankSlot("" + e, "a", "0", true)).toList();
  }

  /** Deals partitions of these sizes out in turn. */
  private static List<PartitionStatus<Boolean>> copies(List<RankSlot> slots, long... sizes) {
    return IntStream.range(0, sizes.length)
        .mapToObj(
            p ->
                new PartitionStatus<>(
                    p,
                    slots.get(p % slots.size()),
                    0,
                    p,
                    new PartitionSize(sizes[p], 0, 1),
                    true,
                    true))
        .toList();
  }
}
