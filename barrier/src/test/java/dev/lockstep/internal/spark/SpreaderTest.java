package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SpreaderTest {
  private static final Seat A = new Seat("1", "a", "0", true);
  private static final Seat B = new Seat("2", "b", "0", true);
  private static final Seat C = new Seat("3", "c", "0", true);

  @Test
  void partitionsStayNearTheirDataWhileThatIsEvenEnough() {
    List<Seat> cached = List.of(B, B, B, B, B, A, A, A);
    assertThat(Spreader.spread(8, List.of(A, B), Map.of(), p -> List.of(cached.get(p).location())))
        .isEqualTo(cached);
  }

  @Test
  void dataOnOneHostIsSpread() {
    assertThat(Spreader.spread(32, List.of(A, B), Map.of(), p -> List.of("a")))
        .filteredOn(B::equals)
        .hasSize(12);
  }

  @Test
  void lostPartitionsGoToTheNewSeat() {
    assertThat(Spreader.spread(4, List.of(C, B), Map.of(1, B, 3, B), p -> List.of()))
        .containsExactly(C, B, C, B);
  }

  @Test
  void ranksKeepTheSeatsThatAreLeft() {
    Seat second = new Seat("2", "b", "1", true);
    Seating offered = new Seating(List.of(B, second, C), 3, "GPUs", "");
    assertThat(offered.keeping(List.of(A, B), 2)).containsExactly(C, B);
    assertThat(offered.keeping(List.of(A, B), 1)).containsExactly(B);
  }
}
