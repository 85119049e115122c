package dev.lockstep.internal.spark.resident;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.columns.ColumnLayout;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.placement.RankSlot;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the ranks need to open their shards of one data set.
 *
 * @param byRank the keys under which the executors store it, by rank and then by partition
 * @param columns null unless it was loaded as columns
 */
record ShardAssignment(List<List<ResidentStore.Key>> byRank, @Nullable ColumnLayout columns)
    implements Serializable {
  static ShardAssignment of(
      long data,
      List<RankSlot> slots,
      Collection<? extends PartitionStatus<?>> copies,
      @Nullable ColumnLayout columns) {
    Map<RankSlot, List<ResidentStore.Key>> bySlot = new LinkedHashMap<>();
    slots.forEach(slot -> bySlot.put(slot, new ArrayList<>()));
    for (PartitionStatus<?> copy : copies) {
      requireNonNull(bySlot.get(copy.slot())).add(copy.storeKey(data));
    }
    return new ShardAssignment(List.copyOf(bySlot.values()), columns);
  }
}
