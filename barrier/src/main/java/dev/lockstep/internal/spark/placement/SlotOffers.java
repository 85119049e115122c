package dev.lockstep.internal.spark.placement;

import dev.lockstep.internal.config.Setting;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The slots that the executors offer to one backend, at one moment.
 *
 * @param slots each executor's together
 * @param unit what a slot is, with {@code %s} where a plural has its s
 * @param advice how to get more
 */
public record SlotOffers(List<RankSlot> slots, int defaultRanks, String unit, String advice) {

  static SlotOffers onCpus(List<LiveExecutor> executors) {
    List<RankSlot> slots = new ArrayList<>();
    for (LiveExecutor executor : executors) {
      IntStream.range(0, executor.slots())
          .forEach(
              slot ->
                  slots.add(
                      new RankSlot(executor.id(), executor.host(), Integer.toString(slot), false)));
    }
    int used = (int) slots.stream().map(RankSlot::executor).distinct().count();
    return new SlotOffers(slots, used, "task slot%s", "add executors or cores");
  }

  static SlotOffers onAssignedGpus(List<LiveExecutor> executors) {
    List<RankSlot> slots = new ArrayList<>();
    for (LiveExecutor executor : executors) {
      executor.gpus().stream()
          .limit(executor.slots())
          .forEach(gpu -> slots.add(new RankSlot(executor.id(), executor.host(), gpu, true)));
    }
    return new SlotOffers(
        slots,
        slots.size(),
        "GPU%s that tasks can use at once",
        "add executors, with a core for each GPU");
  }

  /**
   * Numbers each host's GPUs itself, since Spark assigned none.
   *
   * @param places by executor, its place on its host. This keeps it up to date, so that an executor
   *     stays on the GPU that has its data when another is lost.
   */
  static SlotOffers onUnassignedGpus(
      List<LiveExecutor> executors, int perExecutor, int perHost, Map<String, Integer> places) {
    places.keySet().retainAll(executors.stream().map(LiveExecutor::id).toList());
    places.values().removeIf(place -> place >= perHost);
    List<RankSlot> slots = new ArrayList<>();
    for (LiveExecutor executor : executors) {
      if (!places.containsKey(executor.id())) {
        BitSet taken = new BitSet();
        executors.stream()
            .filter(other -> other.host().equals(executor.host()))
            .flatMap(other -> Stream.ofNullable(places.get(other.id())))
            .forEach(taken::set);
        places.put(executor.id(), taken.nextClearBit(0));
      }
      for (int i = 0; i < Math.min(perExecutor, executor.slots()); i++) {
        int gpu = places.get(executor.id()) * perExecutor + i;
        if (gpu < perHost) {
          slots.add(new RankSlot(executor.id(), executor.host(), Integer.toString(gpu), true));
        }
      }
    }
    return new SlotOffers(
        slots,
        slots.size(),
        "GPU%s",
        "set %s=cpu, or run several executors with %s=true"
            .formatted(Setting.BACKEND, Setting.SHARE_GPUS));
  }

  /** Returns slots by rank, spread over the executors; or none, if too few are free. */
  public List<RankSlot> choose(int ranks, Set<RankSlot> taken) {
    Map<String, Integer> seen = new HashMap<>();
    Map<RankSlot, Integer> turn = new LinkedHashMap<>();
    for (RankSlot slot : slots) {
      if (!taken.contains(slot)) {
        turn.put(slot, seen.merge(slot.executor(), 1, Integer::sum));
      }
    }
    if (turn.size() < ranks) {
      return List.of();
    }
    Set<RankSlot> chosen =
        turn.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .limit(ranks)
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    return slots.stream().filter(chosen::contains).toList();
  }

  /** Returns a free slot with the memory of each of these; or none, if one has no such slot. */
  List<RankSlot> chooseNear(List<RankSlot> wanted, Set<RankSlot> taken) {
    List<RankSlot> free = new ArrayList<>(slots);
    free.removeAll(taken);
    List<RankSlot> chosen = new ArrayList<>();
    for (RankSlot slot : wanted) {
      free.stream().filter(slot::sharesMemoryWith).findFirst().ifPresent(chosen::add);
      free.removeAll(chosen);
    }
    return chosen.size() == wanted.size() ? chosen : List.of();
  }

  /** Returns exactly that many slots, by rank. A rank keeps its earlier slot if that is here. */
  public List<RankSlot> keeping(List<RankSlot> earlier, int ranks) {
    List<RankSlot> kept = earlier.stream().filter(slots::contains).limit(ranks).toList();
    List<RankSlot> taken = new ArrayList<>(kept);
    List<RankSlot> byRank = new ArrayList<>();
    for (int rank = 0; byRank.size() < ranks; rank++) {
      if (rank < earlier.size() && kept.contains(earlier.get(rank))) {
        byRank.add(earlier.get(rank));
      } else if (taken.size() < ranks) {
        RankSlot spare =
            slots.stream()
                .filter(slot -> !taken.contains(slot))
                .min(
                    Comparator.comparingLong(
                        slot ->
                            taken.stream()
                                .filter(other -> other.executor().equals(slot.executor()))
                                .count()))
                .orElseThrow();
        taken.add(spare);
        byRank.add(spare);
      }
    }
    return byRank;
  }

  /** Returns the most slots that one executor has among these. */
  public static int mostPerExecutor(List<RankSlot> slots) {
    return Collections.max(
        slots.stream()
            .collect(Collectors.toMap(RankSlot::executor, slot -> 1, Integer::sum))
            .values());
  }

  /** Returns the number of slots, with their unit. */
  String count() {
    return slots.size() + " " + unit.formatted(slots.size() == 1 ? "" : "s");
  }

  String shortage(int ranks) {
    return "Asked for %d rank(s), but the executors have %s. %s%s."
        .formatted(
            ranks,
            count(),
            slots.isEmpty() ? "To run, " : "Call ranks(%d), or ".formatted(slots.size()),
            advice);
  }
}
