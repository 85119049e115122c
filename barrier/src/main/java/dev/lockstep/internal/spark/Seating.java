package dev.lockstep.internal.spark;

import dev.lockstep.internal.Setting;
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
 * The seats that the executors offer to one backend, at one moment.
 *
 * @param seats each executor's together
 * @param unit what a seat is, with {@code %s} where a plural has its s
 * @param advice how to get more
 */
record Seating(List<Seat> seats, int defaultRanks, String unit, String advice) {

  static Seating onCpus(List<LiveExecutor> executors) {
    List<Seat> seats = new ArrayList<>();
    for (LiveExecutor executor : executors) {
      IntStream.range(0, executor.slots())
          .forEach(
              slot ->
                  seats.add(
                      new Seat(executor.id(), executor.host(), Integer.toString(slot), false)));
    }
    int used = (int) seats.stream().map(Seat::executor).distinct().count();
    return new Seating(seats, used, "task slot%s", "add executors or cores");
  }

  static Seating onAssignedGpus(List<LiveExecutor> executors) {
    List<Seat> seats = new ArrayList<>();
    for (LiveExecutor executor : executors) {
      executor.gpus().stream()
          .limit(executor.slots())
          .forEach(gpu -> seats.add(new Seat(executor.id(), executor.host(), gpu, true)));
    }
    return new Seating(
        seats,
        seats.size(),
        "GPU%s that tasks can use at once",
        "add executors, with a core for each GPU");
  }

  /**
   * Numbers each host's GPUs itself, since Spark assigned none.
   *
   * @param places by executor, its place on its host. This keeps it up to date, so that an executor
   *     stays on the GPU that has its data when another is lost.
   */
  static Seating onUnassignedGpus(
      List<LiveExecutor> executors, int perExecutor, int perHost, Map<String, Integer> places) {
    places.keySet().retainAll(executors.stream().map(LiveExecutor::id).toList());
    places.values().removeIf(place -> place >= perHost);
    List<Seat> seats = new ArrayList<>();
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
          seats.add(new Seat(executor.id(), executor.host(), Integer.toString(gpu), true));
        }
      }
    }
    return new Seating(
        seats,
        seats.size(),
        "GPU%s",
        "set %s=cpu, or run several executors with %s=true"
            .formatted(Setting.BACKEND, Setting.SHARE_GPUS));
  }

  /** Returns seats by rank, spread over the executors; or none, if too few are free. */
  List<Seat> choose(int ranks, Set<Seat> taken) {
    Map<String, Integer> seen = new HashMap<>();
    Map<Seat, Integer> turn = new LinkedHashMap<>();
    for (Seat seat : seats) {
      if (!taken.contains(seat)) {
        turn.put(seat, seen.merge(seat.executor(), 1, Integer::sum));
      }
    }
    if (turn.size() < ranks) {
      return List.of();
    }
    Set<Seat> chosen =
        turn.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .limit(ranks)
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    return seats.stream().filter(chosen::contains).toList();
  }

  /** Returns a free seat with the memory of each of these; or none, if one has no such seat. */
  List<Seat> chooseNear(List<Seat> wanted, Set<Seat> taken) {
    List<Seat> free = new ArrayList<>(seats);
    free.removeAll(taken);
    List<Seat> chosen = new ArrayList<>();
    for (Seat seat : wanted) {
      free.stream().filter(seat::sharesMemoryWith).findFirst().ifPresent(chosen::add);
      free.removeAll(chosen);
    }
    return chosen.size() == wanted.size() ? chosen : List.of();
  }

  /** Returns exactly that many seats, by rank. A rank keeps its earlier seat if that is here. */
  List<Seat> keeping(List<Seat> earlier, int ranks) {
    List<Seat> kept = earlier.stream().filter(seats::contains).limit(ranks).toList();
    List<Seat> taken = new ArrayList<>(kept);
    List<Seat> byRank = new ArrayList<>();
    for (int rank = 0; byRank.size() < ranks; rank++) {
      if (rank < earlier.size() && kept.contains(earlier.get(rank))) {
        byRank.add(earlier.get(rank));
      } else if (taken.size() < ranks) {
        Seat spare =
            seats.stream()
                .filter(seat -> !taken.contains(seat))
                .min(
                    Comparator.comparingLong(
                        seat ->
                            taken.stream()
                                .filter(other -> other.executor().equals(seat.executor()))
                                .count()))
                .orElseThrow();
        taken.add(spare);
        byRank.add(spare);
      }
    }
    return byRank;
  }

  /** Returns the most seats that one executor has among these. */
  static int mostPerExecutor(List<Seat> seats) {
    return Collections.max(
        seats.stream().collect(Collectors.toMap(Seat::executor, seat -> 1, Integer::sum)).values());
  }

  /** Returns the number of seats, with their unit. */
  String count() {
    return seats.size() + " " + unit.formatted(seats.size() == 1 ? "" : "s");
  }

  String shortage(int ranks) {
    return "Asked for %d rank(s), but the executors have %s. %s%s."
        .formatted(
            ranks,
            count(),
            seats.isEmpty() ? "To run, " : "Call ranks(%d), or ".formatted(seats.size()),
            advice);
  }
}
