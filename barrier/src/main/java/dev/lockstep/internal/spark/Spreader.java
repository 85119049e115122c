package dev.lockstep.internal.spark;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Gives partitions to seats: near their data, unless that would be lopsided. */
final class Spreader {
  /** How much more than its share a seat takes, to save moving a partition. */
  private static final double SLACK = 1.25;

  private Spreader() {}

  /**
   * Returns a seat for each partition.
   *
   * @param settled by partition, where it already is
   * @param near a partition's preferred locations, in Spark's spelling
   */
  static List<Seat> spread(
      int partitions,
      List<Seat> seats,
      Map<Integer, Seat> settled,
      IntFunction<Collection<String>> near) {
    Map<Integer, Seat> chosen = new HashMap<>(settled);
    Map<Seat, Integer> load = new HashMap<>();
    settled.values().forEach(seat -> load.merge(seat, 1, Integer::sum));
    Comparator<Seat> emptiest = Comparator.comparingInt(seat -> load.getOrDefault(seat, 0));
    double share = (double) partitions / seats.size();
    double quota = Math.max(Math.ceil(share), Math.floor(SLACK * share));
    for (int partition = 0; partition < partitions && seats.size() > 1; partition++) {
      if (!chosen.containsKey(partition)) {
        Collection<String> places = near.apply(partition);
        Optional<Seat> nearest =
            seats.stream()
                .filter(seat -> places.contains(seat.location()) || places.contains(seat.host()))
                .filter(seat -> load.getOrDefault(seat, 0) < quota)
                .min(emptiest);
        if (nearest.isPresent()) {
          chosen.put(partition, nearest.get());
          load.merge(nearest.get(), 1, Integer::sum);
        }
      }
    }
    List<Seat> result = new ArrayList<>();
    for (int partition = 0; partition < partitions; partition++) {
      Seat seat = chosen.get(partition);
      if (seat == null) {
        seat = Collections.min(seats, emptiest);
        load.merge(seat, 1, Integer::sum);
      }
      result.add(seat);
    }
    return result;
  }
}
