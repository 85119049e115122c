package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.BlockSink;
import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.internal.bootstrap.ExecutorRuntime;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.spark.task.ExecutorState;
import dev.lockstep.testing.Eventually;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;

/** What the executors hold of resident data. */
public final class Residents {
  private Residents() {}

  static long bytes() {
    return App.job(App.defaultRanks()).run(Residents::here).stream()
        .mapToLong(Long::longValue)
        .sum();
  }

  static void assertNone() {
    Eventually.holds(
        () -> assertThat(bytes()).as("bytes of resident data and of buffers").isZero());
  }

  public static long here(Communicator comm, Iterator<Integer> rows) {
    ExecutorRuntime runtime = ExecutorState.runtime();
    return Math.max(
        runtime.store().bytes(),
        runtime.devices().memoryUse().stream().mapToLong(MemoryUse::allocated).sum());
  }

  /** Loads each row as a block of its own. */
  public static void load(Iterator<Integer> rows, BlockSink sink) {
    rows.forEachRemaining(row -> sink.add(IntBuffer.wrap(new int[] {row})));
  }

  public static List<Integer> rows(Communicator comm, Shard shard) {
    List<Integer> rows = new ArrayList<>();
    shard.forEachBlock(block -> IntStream.of(block.buffer(0).toIntArray()).forEach(rows::add));
    return rows;
  }

  static void assertEachOnce(List<List<Integer>> byRank, int count) {
    assertThat(byRank.stream().flatMap(List::stream).sorted())
        .isEqualTo(IntStream.range(0, count).boxed().toList());
  }
}
