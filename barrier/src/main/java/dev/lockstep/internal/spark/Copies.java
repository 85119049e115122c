package dev.lockstep.internal.spark;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.rank.BlockMover;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The copies of one data set that count, by partition. Not thread safe. */
final class Copies<S extends Serializable> {
  /** A partition has several only if it is split over seats. */
  private final TreeMap<Integer, List<Copy<S>>> byPartition = new TreeMap<>();

  /** Returns the number of partitions that it has. */
  int size() {
    return byPartition.size();
  }

  boolean has(int partition) {
    return byPartition.containsKey(partition);
  }

  /** Returns them in the order of their partitions. */
  List<Copy<S>> all() {
    return byPartition.values().stream().flatMap(List::stream).toList();
  }

  /** Returns one copy of each partition. */
  List<Copy<S>> firsts() {
    return byPartition.values().stream().map(pieces -> pieces.get(0)).toList();
  }

  void add(Copy<S> copy) {
    byPartition.put(copy.partition(), List.of(copy));
  }

  void remove(int partition) {
    byPartition.remove(partition);
  }

  void clear() {
    byPartition.clear();
  }

  /** Gives each copy its new seat, and forgets the partitions of which any has none. */
  void reseat(Function<Copy<S>, Optional<Seat>> homeOf) {
    byPartition
        .values()
        .removeIf(pieces -> pieces.stream().anyMatch(copy -> homeOf.apply(copy).isEmpty()));
    byPartition.replaceAll(
        (partition, pieces) ->
            pieces.stream().map(copy -> copy.at(homeOf.apply(copy).orElseThrow())).toList());
  }

  /** Puts the results of moves in the place of their originals. */
  void replace(List<BlockMover.Moved> results, List<Seat> seats) {
    results.stream()
        .collect(Collectors.groupingBy(result -> result.move().partition()))
        .forEach(
            (partition, pieces) -> {
              S summary = requireNonNull(byPartition.get(partition)).get(0).summary();
              byPartition.put(
                  partition,
                  pieces.stream()
                      .map(
                          piece ->
                              new Copy<>(
                                  partition,
                                  seats.get(piece.move().target()),
                                  piece.move().result().round(),
                                  piece.move().result().attempt(),
                                  piece.size(),
                                  pieces.size() == 1,
                                  summary))
                      .toList());
            });
  }
}
