package dev.lockstep.internal.spark.resident;

import dev.lockstep.internal.resident.BlockMover;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.placement.RankSlot;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The copies of one data set that count, by partition. Not thread safe. */
final class PartitionStatuses<S extends Serializable> {
  /** A partition has several only if it is split over slots. */
  private final TreeMap<Integer, List<PartitionStatus<S>>> byPartition = new TreeMap<>();

  /** Returns the number of partitions that it has. */
  int size() {
    return byPartition.size();
  }

  boolean has(int partition) {
    return byPartition.containsKey(partition);
  }

  /** Returns them in the order of their partitions. */
  List<PartitionStatus<S>> all() {
    return byPartition.values().stream().flatMap(List::stream).toList();
  }

  /** Returns one copy of each partition. */
  List<PartitionStatus<S>> firsts() {
    return byPartition.values().stream().map(pieces -> pieces.get(0)).toList();
  }

  void add(PartitionStatus<S> copy) {
    byPartition.put(copy.partition(), List.of(copy));
  }

  void clear() {
    byPartition.clear();
  }

  /** Gives each copy its new slot, and forgets the partitions of which any has none. */
  void reassign(Function<PartitionStatus<S>, Optional<RankSlot>> homeOf) {
    byPartition
        .values()
        .removeIf(pieces -> pieces.stream().anyMatch(copy -> homeOf.apply(copy).isEmpty()));
    byPartition.replaceAll(
        (partition, pieces) ->
            pieces.stream().map(copy -> copy.at(homeOf.apply(copy).orElseThrow())).toList());
  }

  /** Puts the results of moves in the place of their originals, and so keeps the blocks' order. */
  void replace(long data, List<BlockMover.Moved> results, List<RankSlot> slots) {
    Map<ResidentStore.Key, List<BlockMover.Moved>> byOriginal =
        results.stream()
            .sorted(Comparator.comparingLong(result -> result.move().from()))
            .collect(Collectors.groupingBy(result -> result.move().original()));
    byPartition.replaceAll(
        (partition, pieces) ->
            pieces.stream()
                .flatMap(copy -> after(copy, byOriginal.get(copy.storeKey(data)), slots))
                .toList());
  }

  private Stream<PartitionStatus<S>> after(
      PartitionStatus<S> copy, @Nullable List<BlockMover.Moved> results, List<RankSlot> slots) {
    return results == null
        ? Stream.of(copy)
        : results.stream()
            .map(
                result ->
                    new PartitionStatus<>(
                        copy.partition(),
                        slots.get(result.move().target()),
                        result.move().result().round(),
                        result.move().result().attempt(),
                        result.size(),
                        copy.whole() && results.size() == 1,
                        copy.summary()));
  }
}
