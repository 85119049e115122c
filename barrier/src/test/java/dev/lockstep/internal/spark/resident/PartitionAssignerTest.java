package dev.lockstep.internal.spark.resident;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PartitionAssignerTest {
  private static final RankSlot A = new RankSlot("1", "a", "0", true);
  private static final RankSlot B = new RankSlot("2", "b", "0", true);
  private static final RankSlot C = new RankSlot("3", "c", "0", true);

  @Test
  void partitionsStayNearTheirDataWhileThatIsEvenEnough() {
    List<RankSlot> cached = List.of(B, B, B, B, B, A, A, A);
    assertThat(
            PartitionAssigner.assign(
                8, List.of(A, B), Map.of(), p -> List.of(cached.get(p).location())))
        .isEqualTo(cached);
  }

  @Test
  void dataOnOneHostIsSpread() {
    assertThat(PartitionAssigner.assign(32, List.of(A, B), Map.of(), p -> List.of("a")))
        .filteredOn(B::equals)
        .hasSize(12);
  }

  @Test
  void lostPartitionsGoToTheNewSlot() {
    assertThat(PartitionAssigner.assign(4, List.of(C, B), Map.of(1, B, 3, B), p -> List.of()))
        .containsExactly(C, B, C, B);
  }

  @Test
  void ranksKeepTheSlotsThatAreLeft() {
    RankSlot second = new RankSlot("2", "b", "1", true);
    SlotOffers offered = new SlotOffers(List.of(B, second, C), 3, "GPUs", "");
    assertThat(offered.keeping(List.of(A, B), 2)).containsExactly(C, B);
    assertThat(offered.keeping(List.of(A, B), 1)).containsExactly(B);
  }
}
