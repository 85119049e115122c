package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SeatingTest {
  static LiveExecutor executor(String id, String host, int slots, String... gpus) {
    return new LiveExecutor(id, host, slots, slots, List.of(gpus), 0);
  }

  @Test
  void onCpusTheDefaultIsOneRankForEachExecutorAndMoreAreSpread() {
    Seating seating = Seating.onCpus(List.of(executor("0", "a", 4), executor("1", "a", 2)));
    assertThat(seating.defaultRanks()).isEqualTo(2);
    assertThat(names(seating.choose(3, Set.of()))).containsExactly("0:0", "0:1", "1:0");
    assertThat(seating.choose(7, Set.of())).isEmpty();
  }

  @Test
  void aGpuWithoutATaskSlotIsNoSeat() {
    Seating seating =
        Seating.onAssignedGpus(
            List.of(executor("0", "a", 1, "3", "5"), executor("1", "b", 8, "3", "5")));
    assertThat(names(seating.seats())).containsExactly("0:3", "1:3", "1:5");
    assertThat(seating.shortage(4)).contains("4 rank(s)", "3 GPUs", "ranks(3)");
  }

  @Test
  void executorsOfOneHostGetDifferentUnassignedGpus() {
    List<LiveExecutor> executors =
        List.of(
            executor("0", "a", 2),
            executor("1", "a", 2),
            executor("2", "a", 2),
            executor("3", "b", 2));
    assertThat(names(Seating.onUnassignedGpus(executors, 1, 2, new HashMap<>()).seats()))
        .containsExactly("0:0", "1:1", "3:0");
  }

  @Test
  void anExecutorKeepsItsUnassignedGpuWhenAnotherIsReplaced() {
    Map<String, Integer> places = new HashMap<>();
    Seating.onUnassignedGpus(List.of(executor("0", "a", 1), executor("1", "a", 1)), 1, 2, places);

    List<LiveExecutor> later = List.of(executor("1", "a", 1), executor("2", "a", 1));

    assertThat(names(Seating.onUnassignedGpus(later, 1, 2, places).seats()))
        .containsExactly("1:1", "2:0");
  }

  @Test
  void anExecutorWithoutAGpuTakesOneThatFallsFree() {
    Map<String, Integer> places = new HashMap<>();
    Seating.onUnassignedGpus(List.of(executor("0", "a", 1), executor("1", "a", 1)), 1, 1, places);

    assertThat(
            names(Seating.onUnassignedGpus(List.of(executor("1", "a", 1)), 1, 1, places).seats()))
        .containsExactly("1:0");
  }

  @Test
  void takenSeatsAreLeftAlone() {
    Seating seating =
        Seating.onAssignedGpus(
            List.of(executor("0", "a", 2, "0", "1"), executor("1", "b", 2, "0", "1")));
    Set<Seat> taken = Set.copyOf(seating.choose(2, Set.of()));
    assertThat(names(seating.choose(2, taken))).containsExactly("0:1", "1:1");
    assertThat(seating.choose(3, taken)).isEmpty();
  }

  @Test
  void aTaskKnowsItsPlaceOnItsExecutorAndItsHost() {
    Placement placement = new Placement(List.of("a:1", "a:2", "b:1", "a:2"), 3);
    assertThat(placement.mostPerExecutor()).isEqualTo(2);
    assertThat(placement.indexOnExecutor()).isEqualTo(1);
    assertThat(placement.indexOnHost()).isEqualTo(2);
  }

  private static List<String> names(List<Seat> seats) {
    return seats.stream().map(seat -> seat.executor() + ":" + seat.address()).toList();
  }
}
