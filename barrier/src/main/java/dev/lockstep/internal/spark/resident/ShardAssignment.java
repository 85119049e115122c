package dev.lockstep.internal.spark.resident;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.placement.RankSlot;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The keys under which the executors store one data set, by rank and then by partition. */
record ShardAssignment(List<List<ResidentStore.Key>> byRank) implements Serializable {
  static ShardAssignment of(
      long data, List<RankSlot> slots, Collection<? extends PartitionStatus<?>> copies) {
    Map<RankSlot, List<ResidentStore.Key>> bySlot = new LinkedHashMap<>();
    slots.forEach(slot -> bySlot.put(slot, new ArrayList<>()));
    for (PartitionStatus<?> copy : copies) {
      requireNonNull(bySlot.get(copy.slot())).add(copy.storeKey(data));
    }
    return new ShardAssignment(List.copyOf(bySlot.values()));
  }
}
