package dev.lockstep.internal.spark.placement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.spark.task.TaskLocations;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SlotOffersTest {
  static LiveExecutor executor(String id, String host, int slots, String... gpus) {
    return new LiveExecutor(id, host, slots, slots, List.of(gpus), 0);
  }

  @Test
  void onCpusTheDefaultIsOneRankForEachExecutorAndMoreAreSpread() {
    SlotOffers offers = SlotOffers.onCpus(List.of(executor("0", "a", 4), executor("1", "a", 2)));
    assertThat(offers.defaultRanks()).isEqualTo(2);
    assertThat(names(offers.choose(3, Set.of()))).containsExactly("0:0", "0:1", "1:0");
    assertThat(offers.choose(7, Set.of())).isEmpty();
  }

  @Test
  void aGpuWithoutATaskSlotIsNoSlot() {
    SlotOffers offers =
        SlotOffers.onAssignedGpus(
            List.of(executor("0", "a", 1, "3", "5"), executor("1", "b", 8, "3", "5")));
    assertThat(names(offers.slots())).containsExactly("0:3", "1:3", "1:5");
    assertThat(offers.shortage(4)).contains("4 rank(s)", "3 GPUs", "ranks(3)");
  }

  @Test
  void executorsOfOneHostGetDifferentUnassignedGpus() {
    List<LiveExecutor> executors =
        List.of(
            executor("0", "a", 2),
            executor("1", "a", 2),
            executor("2", "a", 2),
            executor("3", "b", 2));
    assertThat(names(SlotOffers.onUnassignedGpus(executors, 1, 2, new HashMap<>()).slots()))
        .containsExactly("0:0", "1:1", "3:0");
  }

  @Test
  void anExecutorKeepsItsUnassignedGpuWhenAnotherIsReplaced() {
    Map<String, Integer> places = new HashMap<>();
    SlotOffers.onUnassignedGpus(
        List.of(executor("0", "a", 1), executor("1", "a", 1)), 1, 2, places);

    List<LiveExecutor> later = List.of(executor("1", "a", 1), executor("2", "a", 1));

    assertThat(names(SlotOffers.onUnassignedGpus(later, 1, 2, places).slots()))
        .containsExactly("1:1", "2:0");
  }

  @Test
  void anExecutorWithoutAGpuTakesOneThatFallsFree() {
    Map<String, Integer> places = new HashMap<>();
    SlotOffers.onUnassignedGpus(
        List.of(executor("0", "a", 1), executor("1", "a", 1)), 1, 1, places);

    assertThat(
            names(
                SlotOffers.onUnassignedGpus(List.of(executor("1", "a", 1)), 1, 1, places).slots()))
        .containsExactly("1:0");
  }

  @Test
  void takenSlotsAreLeftAlone() {
    SlotOffers offers =
        SlotOffers.onAssignedGpus(
            List.of(executor("0", "a", 2, "0", "1"), executor("1", "b", 2, "0", "1")));
    Set<RankSlot> taken = Set.copyOf(offers.choose(2, Set.of()));
    assertThat(names(offers.choose(2, taken))).containsExactly("0:1", "1:1");
    assertThat(offers.choose(3, taken)).isEmpty();
  }

  @Test
  void aTaskKnowsItsPlaceOnItsExecutorAndItsHost() {
    TaskLocations placement = new TaskLocations(List.of("a:1", "a:2", "b:1", "a:2"), 3);
    assertThat(placement.mostPerExecutor()).isEqualTo(2);
    assertThat(placement.indexOnExecutor()).isEqualTo(1);
    assertThat(placement.indexOnHost()).isEqualTo(2);
  }

  private static List<String> names(List<RankSlot> slots) {
    return slots.stream().map(slot -> slot.executor() + ":" + slot.address()).toList();
  }
}
