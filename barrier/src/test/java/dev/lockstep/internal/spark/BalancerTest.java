package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.rank.ParcelSize;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BalancerTest {
  @Test
  void ranksThatAreEvenEnoughKeepWhatTheyHave() {
    List<Seat> seats = seats(2);
    assertThat(Balancer.plan(copies(seats, 600, 400), seats, true)).isEmpty();
  }

  @Test
  void aPartitionIsSplitOnlyWhereThatIsAllowedAndWholeOnesCannotDo() {
    List<Seat> seats = seats(2);
    assertThat(Balancer.plan(copies(seats, 900, 100), seats, false)).isEmpty();
    assertThat(Balancer.plan(copies(seats, 900, 100), seats, true))
        .extracting(Balancer.Piece::from)
        .containsExactly(0L, 500L);
    assertThat(Balancer.plan(copies(seats, 400, 10, 400, 10), seats, true))
        .allMatch(piece -> piece.from() == 0 && piece.to() == Long.MAX_VALUE)
        .isNotEmpty();
  }

  @Test
  void piecesCoverTheirCopiesOnceAndLeaveTheRanksEven() {
    Random random = new Random(1);
    for (int trial = 0; trial < 500; trial++) {
      List<Seat> seats = seats(1 + random.nextInt(9));
      long[] sizes =
          random
              .doubles(1 + random.nextInt(20))
              .mapToLong(x -> (long) (1e6 * x * x * x) + 64)
              .toArray();
      List<Copy<Boolean>> copies = copies(seats, sizes);
      List<Balancer.Piece> plan = Balancer.plan(copies, seats, true);
      long[] byRank = new long[seats.size()];
      for (Copy<Boolean> copy : copies) {
        List<Balancer.Piece> own = plan.stream().filter(piece -> piece.copy() == copy).toList();
        assertThat(own).map(Balancer.Piece::rank).doesNotHaveDuplicates();
        long covered = 0;
        for (Balancer.Piece piece : own) {
          assertThat(piece.from()).isEqualTo(covered);
          covered = piece.to();
          byRank[piece.rank()] += Math.min(piece.to(), copy.bytes()) - piece.from();
        }
        assertThat(covered).isEqualTo(own.isEmpty() ? 0 : Long.MAX_VALUE);
        byRank[seats.indexOf(copy.seat())] += own.isEmpty() ? copy.bytes() : 0;
      }
      long most = (long) Math.ceil(Balancer.SLACK * Arrays.stream(sizes).sum() / seats.size());
      assertThat(Arrays.stream(byRank)).allSatisfy(bytes -> assertThat(bytes).isBetween(1L, most));
    }
  }

  private static List<Seat> seats(int count) {
    return IntStream.range(0, count).mapToObj(e -> new Seat("" + e, "a", "0", true)).toList();
  }

  /** Deals partitions of these sizes out in turn. */
  private static List<Copy<Boolean>> copies(List<Seat> seats, long... sizes) {
    return IntStream.range(0, sizes.length)
        .mapToObj(
            p ->
                new Copy<>(
                    p,
                    seats.get(p % seats.size()),
                    0,
                    p,
                    new ParcelSize(sizes[p], 0, 1),
                    true,
                    true))
        .toList();
  }
}
