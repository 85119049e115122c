package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.DeviceView;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.ResidentBlock;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.testing.Eventually;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.TaskCompletionListener;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Resident data through its public API. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class ResidentSuite {
  @AfterEach
  void closingFreedEverything() {
    Residents.assertNone();
  }

  @Test
  void manyRunsSeeEachRowOnceThoughItWasReadOnce() {
    LongAccumulator reads = App.SPARK.sc().longAccumulator();
    JavaRDD<Integer> counted =
        App.numbers(100, 7)
            .map(
                row -> {
                  reads.add(1);
                  return row;
                });
    ResidentData data = Lockstep.on(counted).load(Residents::load);
    try (data) {
      assertThat(data.ranks()).isEqualTo(App.defaultRanks());
      assertThat(Residents.bytes()).isEqualTo(data.bytes()).isPositive();
      List<List<Integer>> first = data.run(Residents::rows);
      Residents.assertEachOnce(first, 100);
      assertThat(first).allSatisfy(rows -> assertThat(rows).isNotEmpty().isSorted());
      assertThat(data.run(Residents::rows)).isEqualTo(first);
      assertThat(reads.value()).isEqualTo(100);
    }
    assertThatThrownBy(() -> data.run(Residents::rows)).hasMessageContaining("is closed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "8m"})
  void blocksOfEveryTypeAndSizeArriveWholeAlsoThroughTheHost(String cap) {
    int count = 300_001;
    BlockLoader<Integer> loader =
        (rows, sink) -> {
          for (int block = 0; block < 3; block++) {
            sink.add(
                ByteBuffer.wrap(new byte[] {9, 1, 2, 3}).position(1),
                DoubleBuffer.wrap(
                    new Random(block).doubles(block == 0 ? count : 5 * count / 6).toArray()),
                IntBuffer.allocate(0),
                LongBuffer.wrap(new long[] {block}),
                FloatBuffer.wrap(new float[] {0.5f}));
          }
          sink.add();
        };
    try (ResidentData data = App.job(1).option("maxDeviceMemory", cap).load(loader)) {
      List<Boolean> streamed =
          data.run(
              (comm, shard) -> {
                List<Integer> sizes = new ArrayList<>();
                shard.forEachBlock(
                    block -> {
                      if (block.size() > 0) {
                        assertThat(block.buffer(0).toByteArray()).containsExactly(1, 2, 3);
                        double[] values = block.buffer(1).toDoubleArray();
                        assertThat(
                                Arrays.equals(
                                    values,
                                    new Random(sizes.size()).doubles(values.length).toArray()))
                            .isTrue();
                        assertThat(block.buffer(2).count()).isZero();
                        assertThat(block.buffer(3).toLongArray()).containsExactly(sizes.size());
                        assertThat(block.buffer(4).toFloatArray()).containsExactly(0.5f);
                      }
                      sizes.add(block.size());
                    });
                assertThat(sizes).containsExactly(5, 5, 5, 0);
                return shard.isStreamed();
              });
      assertThat(streamed).containsExactly(!cap.equals("auto"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "8m"})
  void writesStayAndAKeptBlockWorksWhetherOrNotTheDataHasSpilled(String cap) {
    int count = 1 << 17;
    BlockLoader<Integer> zeros =
        (rows, sink) -> IntStream.range(0, 16).forEach(i -> sink.add(LongBuffer.allocate(count)));
    int ranks = App.defaultRanks();
    try (ResidentData data = App.job(ranks).option("maxDeviceMemory", cap).load(zeros)) {
      List<Boolean> streamed =
          data.run(
              (comm, shard) -> {
                List<ResidentBlock> kept = new ArrayList<>();
                shard.forEachBlock(kept::add);
                shard.forEachBlock(block -> block.buffer(0).view(0, 1).copyFrom(new long[] {1}));
                for (int i = 1; i < kept.size(); i++) {
                  DeviceView values = kept.get(i).buffer(0);
                  comm.allReduce(values, ReduceOp.SUM);
                  values.view(count - 1, 1).copyFrom(kept.get(i - 1).buffer(0).view(0, 1));
                }
                return shard.isStreamed();
              });
      assertThat(streamed).containsOnly(!cap.equals("auto"));
      List<Long> expected = new ArrayList<>(List.of(1L, ranks + 1L));
      expected.addAll(Collections.nCopies(14, 2L * ranks));
      assertThat(
              data.<List<Long>>run(
                  (comm, shard) -> {
                    List<Long> sums = new ArrayList<>();
                    shard.forEachBlock(
                        block -> sums.add(LongStream.of(block.buffer(0).toLongArray()).sum()));
                    return sums;
                  }))
          .containsOnly(expected);
    }
  }

  @Test
  void aSpillIsLoggedOnceOnTheDriver() {
    try (Log log = new Log();
        ResidentData data =
            App.job(1)
                .option("maxDeviceMemory", "1m")
                .load((rows, sink) -> sink.add(ByteBuffer.allocate(2 << 20)))) {
      data.run((comm, shard) -> shard.bytes());
      assertThat(log.linesWith("did not fit"))
          .singleElement()
          .asString()
          .contains("2.0 MiB of 2.0 MiB", "spark.lockstep.maxDeviceMemory");
    }
  }

  @Test
  void onePartitionIsReadOnceAndSpreadOverTheRanks() {
    LongAccumulator loads = App.SPARK.sc().longAccumulator();
    BlockLoader<Integer> counted =
        (rows, sink) -> {
          loads.add(1);
          Residents.load(rows, sink);
        };
    try (ResidentData data = Lockstep.on(App.numbers(600, 1)).load(counted)) {
      List<List<Integer>> byRank = data.run(Residents::rows);
      Residents.assertEachOnce(byRank, 600);
      assertThat(byRank)
          .allSatisfy(rows -> assertThat(rows).isSorted().hasSize(600 / data.ranks()));
      assertThat(Residents.bytes()).isEqualTo(data.bytes());
      assertThat(loads.value()).isEqualTo(1);
    }
  }

  @Test
  void oneBlockStaysWholeWithAWarningOfTheEmptyRank() {
    assumeTrue(App.defaultRanks() > 1);
    try (Log log = new Log();
        ResidentData data = Lockstep.on(App.numbers(1, 1)).load(Residents::load)) {
      Residents.assertEachOnce(data.run(Residents::rows), 1);
      assertThat(log.linesWith("Add smaller blocks")).hasSize(1);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8})
  void dataSetsThatRunTogetherHaveEachPartitionWholeOnOneRank(int partitions) {
    JavaRDD<Integer> all = App.numbers(400, partitions);
    JavaRDD<Integer> some = all.filter(row -> row / 50 % 2 == 0 || row % 50 == 0);
    try (ResidentData even = Lockstep.on(all).load(Residents::load);
        ResidentData uneven = Lockstep.on(some).load(Residents::load)) {
      List<List<Integer>> paired =
          uneven.runWith(
              List.of(even),
              (comm, shards) -> {
                List<Integer> rows = Residents.rows(comm, shards.get(1));
                assertThat(rows).isSorted().containsAll(Residents.rows(comm, shards.get(0)));
                return rows;
              });
      Residents.assertEachOnce(paired, 400);
    }
  }

  @Test
  void unevenPartitionsAreBalancedByBytesAndStayWhole() {
    // By turns large and small, so that dealing them out gives one of two ranks all large ones.
    JavaRDD<Integer> input = App.numbers(400, 8).filter(row -> row / 50 % 2 == 0 || row % 50 == 0);
    try (ResidentData data = Lockstep.on(input).load(Residents::load)) {
      List<List<Integer>> byRank = data.run(Residents::rows);
      assertThat(byRank.stream().flatMap(List::stream).sorted()).isEqualTo(input.collect());
      assertThat(byRank).allSatisfy(rows -> assertThat(rows).hasSizeLessThan(220 / data.ranks()));
      assertThat(byRank.stream().flatMap(rows -> rows.stream().map(row -> row / 50).distinct()))
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void equalKeysOfTwoInputsMeetOnOneRank() {
    try (ResidentData few = Lockstep.on(App.numbers(20, 1)).loadByKey(row -> row, Residents::load);
        ResidentData many =
            Lockstep.on(App.numbers(200, 5)).loadByKey(row -> row % 20, Residents::load)) {
      List<List<Integer>> joined =
          few.runWith(
              List.of(many),
              (comm, shards) -> {
                List<Integer> keys = Residents.rows(comm, shards.get(0));
                return Residents.rows(comm, shards.get(1)).stream()
                    .filter(row -> keys.contains(row % 20))
                    .collect(Collectors.toList());
              });
      Residents.assertEachOnce(joined, 200);
      assertThat(joined).noneMatch(List::isEmpty);
    }
  }

  @Test
  void anInputThatIsCachedOnOneExecutorIsSpread() {
    JavaRDD<Integer> one = App.numbers(80, 1).cache();
    assertThat(one.count()).isEqualTo(80);
    // Each partition of the product prefers the executor that has the cached one.
    JavaRDD<Integer> input =
        one.cartesian(App.numbers(8, 8)).filter(pair -> pair._1() % 8 == pair._2()).keys();
    try (ResidentData data = Lockstep.on(input).load(Residents::load)) {
      List<List<Integer>> byRank = data.run(Residents::rows);
      Residents.assertEachOnce(byRank, 80);
      assertThat(byRank)
          .allSatisfy(rows -> assertThat(rows).hasSizeLessThanOrEqualTo(100 / data.ranks()));
    } finally {
      one.unpersist();
    }
  }

  @Test
  void aRetriedTaskCountsOnceAndLeavesNothing() {
    BlockLoader<Integer> flaky =
        (rows, sink) -> {
          Residents.load(rows, sink);
          if (TaskContext.get().attemptNumber() == 0 && TaskContext.getPartitionId() == 0) {
            throw new IOException("before the copy is stored");
          } else if (TaskContext.get().attemptNumber() == 0) {
            TaskContext.get()
                .addTaskCompletionListener(
                    (TaskCompletionListener)
                        task -> {
                          throw new IllegalStateException("after the copy is stored");
                        });
          }
        };
    try (ResidentData data = Lockstep.on(App.numbers(30, 3)).load(flaky)) {
      Residents.assertEachOnce(data.run(Residents::rows), 30);
      Eventually.holds(() -> assertThat(Residents.bytes()).isEqualTo(data.bytes()));
    }
  }

  @Test
  void mistakesAreNamed() {
    assertThatThrownBy(
            () -> App.job(1).load((rows, sink) -> sink.add(java.nio.CharBuffer.wrap("text"))))
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll("loader of partition 0", "Pass buffers of bytes");
    try (ResidentData data = App.job(1).load(Residents::load)) {
      assertThatThrownBy(
              () ->
                  data.run(
                      (comm, shard) -> {
                        shard.forEachBlock(block -> block.buffer(1));
                        return 0;
                      }))
          .hasMessageContaining("no buffer 1: its loader added 1");
      assertThat(data.run(Residents::rows)).as("after a failed run").containsExactly(List.of(0));
    }
  }
}
