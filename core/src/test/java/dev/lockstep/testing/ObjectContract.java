package dev.lockstep.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for the collectives over objects, and for batches. */
public interface ObjectContract {
  Ranks ranks();

  /** A user's own type. */
  record Stats(String name, List<Integer> ranks) implements Serializable {}

  @Test
  default void objectsOfAnySizeAndNullArrive() {
    ranks()
        .check(
            comm -> {
              int root = comm.size() - 1;
              for (int length : new int[] {0, 1000, 1030, 100_000}) {
                Stats stats = new Stats("x".repeat(length), List.of(root));
                assertThat(comm.broadcastObject(comm.rank() == root ? stats : null, root))
                    .isEqualTo(stats);
                IntFunction<String> own =
                    rank -> rank == 1 ? null : "y".repeat(length / (rank + 1));
                assertThat(comm.allGatherObjects(own.apply(comm.rank())))
                    .isEqualTo(IntStream.range(0, comm.size()).mapToObj(own).toList());
              }
              assertThat(comm.<String>broadcastObject(comm.rank() == 0 ? null : "not this", 0))
                  .isNull();
              assertThat(comm.device().allocatedBytes()).isZero();
            });
  }

  @Test
  default void objectsAreMergedInRankOrderAndTheCallersStaysAsItWas() {
    ranks()
        .check(
            comm -> {
              ArrayList<String> own =
                  new ArrayList<>(List.of(Integer.toString(comm.rank()).repeat(600)));
              List<String> all =
                  comm.allReduceObjects(
                      own,
                      (lower, higher) -> {
                        lower.addAll(higher);
                        return lower;
                      });
              assertThat(all)
                  .isEqualTo(
                      IntStream.range(0, comm.size())
                          .mapToObj(rank -> Integer.toString(rank).repeat(600))
                          .toList());
              assertThat(own).hasSize(1);
            });
  }

  @Test
  default void anObjectOverTheLimitIsRefusedAndTheCommunicatorLivesOn() {
    ranks()
        .check(
            Map.of("maxObjectSize", "8k"),
            comm -> {
              assertThatThrownBy(() -> comm.allGatherObjects(new byte[9000]))
                  .isInstanceOf(IllegalArgumentException.class)
                  .hasMessageContainingAll("8.0 KiB", "spark.lockstep.maxObjectSize");
              assertThat(comm.allGatherObjects(new byte[8000])).hasSize(comm.size());
            });
  }

  @Test
  default void everyRankGetsAsManyBatchesAndKeepsItsRows() {
    ranks()
        .check(
            comm -> {
              List<Integer> rows =
                  IntStream.range(0, comm.rank() == comm.size() - 1 ? 41 : 3 * comm.rank())
                      .boxed()
                      .toList();
              List<List<Integer>> batches = comm.batches(rows.iterator(), 10);
              assertThat(batches)
                  .hasSize(5)
                  .allSatisfy(
                      batch ->
                          assertThat(batch.size())
                              .isBetween(rows.size() / 5, (rows.size() + 4) / 5));
              assertThat(batches.stream().flatMap(List::stream)).isEqualTo(rows);
              assertThat(comm.batches(Collections.emptyIterator(), 10)).isEmpty();
            });
  }
}
