package dev.lockstep.internal.spark;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.rank.Depot;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The copies of one data set that count, by rank and then by partition. */
record Manifest(List<List<Depot.Key>> byRank) implements Serializable {
  static Manifest of(long data, List<Seat> seats, Collection<? extends Copy<?>> copies) {
    Map<Seat, List<Depot.Key>> bySeat = new LinkedHashMap<>();
    seats.forEach(seat -> bySeat.put(seat, new ArrayList<>()));
    for (Copy<?> copy : copies) {
      requireNonNull(bySeat.get(copy.seat())).add(copy.storeKey(data));
    }
    return new Manifest(List.copyOf(bySeat.values()));
  }
}
