package dev.lockstep.e2e;

import static dev.lockstep.ElementType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.ElementType;
import dev.lockstep.Minibatches;
import dev.lockstep.Shard;
import dev.lockstep.barrier.Columns;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.ResidentData;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A shard's minibatches, on whatever backend the executors have. */
class MinibatchSuite {
  private static final int ROWS = 700;

  /** The cap makes many blocks, of which some spill. */
  @ParameterizedTest
  @CsvSource({"FLOAT32, 1", "FLOAT64, 13"})
  void anEpochHasEachRowOnceWithAllItsColumns(ElementType type, int size) {
    try (ResidentData data =
        Lockstep.on(NumberedRows.frame(size == 1 ? 20 : ROWS, 3))
            .option("maxDeviceMemory", "2m")
            .loadColumns(Columns.of("id").and(type, "short", "long"))) {
      data.run(
          (comm, shard) -> {
            assertThat(shard.isStreamed()).isEqualTo(size > 1);
            Minibatches batches = shard.minibatches(size, 5);
            long most = Collections.max(comm.allGatherObjects(shard.rows()));
            assertThat(batches.count()).isEqualTo((most + size - 1) / size);
            List<Long> first = epoch(batches);
            List<Long> second = epoch(batches);
            assertThat(first.stream().sorted()).isEqualTo(idsOf(shard));
            assertThat(second.stream().sorted()).isEqualTo(idsOf(shard));
            assertThat(second).isNotEqualTo(first);
            return true;
          });
    }
  }

  /** A batch has more rows than the shard, and than the kernels' one block has threads. */
  @Test
  void theSeedAloneDecidesTheBatchesOnEveryBackend() {
    LockstepJob<Row> job = Lockstep.on(NumberedRows.frame(500, 2)).ranks(1);
    try (ResidentData data = job.loadColumns("id", "short", "long");
        ResidentData onCpu = job.option("backend", "cpu").loadColumns("id", "short", "long")) {
      assertThat(epochs(data, 601, 1)).isEqualTo(epochs(onCpu, 601, 1));
      assertThat(epochs(data, 99, 1))
          .isEqualTo(epochs(onCpu, 99, 1))
          .isNotEqualTo(epochs(data, 99, 2));
    }
  }

  @Test
  void aRankWithNoRowsHasAsManyBatchesOfZeros() {
    try (ResidentData data =
        Lockstep.on(Frames.SQL.range(7, 8, 1, 1)).loadColumns(Columns.of(FLOAT32, "id"))) {
      List<String> byRank =
          data.run(
              (comm, shard) -> {
                Minibatches batches = shard.minibatches(2, 0);
                batches.next();
                return batches.count()
                    + Arrays.toString(batches.matrix("id").toDoubleArray())
                    + Arrays.toString(batches.weights().toDoubleArray());
              });

      assertThat(byRank.stream().filter(text -> !text.equals("1[0.0, 0.0][0.0, 0.0]")))
          .containsExactly("1[7.0, 7.0][1.0, 0.0]");
    }
  }

  private static List<List<Long>> epochs(ResidentData data, int size, long seed) {
    return data.<List<List<Long>>>run(
            (comm, shard) -> {
              try (Minibatches batches = shard.minibatches(size, seed)) {
                return List.of(epoch(batches), epoch(batches));
              }
            })
        .get(0);
  }

  /** Checks all rows of each batch, and returns the ids of those that count. */
  private static List<Long> epoch(Minibatches batches) {
    List<Long> real = new ArrayList<>();
    for (long batch = 0; batch < batches.count(); batch++) {
      batches.next();
      long[] ids = NumberedRows.check(batches::matrix);
      double[] weights = batches.weights().toDoubleArray();
      IntStream.range(0, ids.length).filter(i -> weights[i] == 1).forEach(i -> real.add(ids[i]));
    }
    return real;
  }

  private static List<Long> idsOf(Shard shard) {
    return shard.blocks().stream()
        .flatMapToLong(block -> LongStream.of(block.matrix("id").values().toLongArray()))
        .sorted()
        .boxed()
        .toList();
  }
}
