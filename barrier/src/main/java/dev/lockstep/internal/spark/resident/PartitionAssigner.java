package dev.lockstep.internal.spark.resident;

import dev.lockstep.internal.spark.placement.RankSlot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Chooses the slot that loads each partition: one near its data, unless that would be uneven. */
final class PartitionAssigner {
  /** How much more than its share a slot takes, to save moving a partition. */
  private static final double SLACK = 1.25;

  private PartitionAssigner() {}

  /**
   * Returns a slot for each partition.
   *
   * @param settled by partition, where it already is
   * @param near a partition's preferred locations, in Spark's spelling
   */
  static List<RankSlot> assign(
      int partitions,
      List<RankSlot> slots,
      Map<Integer, RankSlot> settled,
      IntFunction<Collection<String>> near) {
    Map<Integer, RankSlot> chosen = new HashMap<>(settled);
    Map<RankSlot, Integer> load = new HashMap<>();
    settled.values().forEach(slot -> load.merge(slot, 1, Integer::sum));
    Comparator<RankSlot> emptiest = Comparator.comparingInt(slot -> load.getOrDefault(slot, 0));
    double share = (double) partitions / slots.size();
    double quota = Math.max(Math.ceil(share), Math.floor(SLACK * share));
    for (int partition = 0; partition < partitions && slots.size() > 1; partition++) {
      if (!chosen.containsKey(partition)) {
        Collection<String> places = near.apply(partition);
        Optional<RankSlot> nearest =
            slots.stream()
                .filter(slot -> places.contains(slot.location()) || places.contains(slot.host()))
                .filter(slot -> load.getOrDefault(slot, 0) < quota)
                .min(emptiest);
        if (nearest.isPresent()) {
          chosen.put(partition, nearest.get());
          load.merge(nearest.get(), 1, Integer::sum);
        }
      }
    }
    List<RankSlot> result = new ArrayList<>();
    for (int partition = 0; partition < partitions; partition++) {
      RankSlot slot = chosen.get(partition);
      if (slot == null) {
        slot = Collections.min(slots, emptiest);
        load.merge(slot, 1, Integer::sum);
      }
      result.add(slot);
    }
    return result;
  }
}
