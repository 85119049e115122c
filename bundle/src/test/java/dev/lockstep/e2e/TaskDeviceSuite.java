package dev.lockstep.e2e;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Matrix;
import dev.lockstep.barrier.Lockstep;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.junit.jupiter.api.Test;

/** {@link Lockstep#device}, which has no communicator. */
class TaskDeviceSuite {
  @Test
  void ordinaryTasksScoreTheirRowsLazily() {
    List<Double> scores =
        App.numbers(200, 8)
            .mapPartitions(
                rows -> {
                  Matrix weights = Lockstep.device().matrix(FLOAT32, 3, 1);
                  weights.assign("() -> row + 1");
                  return Stream.generate(() -> rows.next())
                      .limit(25)
                      .map(row -> score(row, weights))
                      .iterator();
                })
            .collect();
    assertThat(scores).isEqualTo(IntStream.range(0, 200).mapToObj(row -> 6.0 * row).toList());
    assertThat(App.numbers(1, 1).map(row -> Lockstep.device().backend()).first())
        .isEqualTo(App.backend());
  }

  private static double score(int row, Matrix weights) {
    try (DeviceBuffer x = Lockstep.device().upload(new float[] {row, row, row});
        DeviceBuffer score = Lockstep.device().allocate(FLOAT32, 1)) {
      score.asMatrix(1, 1).gemm(x.asMatrix(1, 3), weights);
      return score.toFloatArray()[0];
    }
  }

  @Test
  void aTaskThatFailsLeavesNothingBehind() {
    assertThatThrownBy(
            () ->
                App.numbers(1, 1)
                    .foreach(
                        row -> {
                          Device device = Lockstep.device();
                          device.matrix(FLOAT64, 100, 100).fill(1);
                          device.allocate(FLOAT64, Long.MAX_VALUE / 16);
                        }))
        .isInstanceOf(SparkException.class)
        .hasMessageFindingMatch("Task \\d+ \\(executor .* cannot allocate");
    assertThat(App.numbers(8, 8).map(row -> Lockstep.device().allocatedBytes()).collect())
        .containsOnly(0L);
  }

  @Test
  void aJobKeepsItsDeviceWhileTasksUseTheirs() {
    int ranks = App.defaultRanks();
    App.job(ranks)
        .foreach(
            (comm, rows) -> {
              try (DeviceBuffer apart = Lockstep.device().allocate(FLOAT32, 1)) {
                assertThatThrownBy(() -> comm.allReduce(apart, SUM))
                    .hasMessageContaining("this communicator's device()");
              }
              comm.device().keep("of the job", comm.device().upload(new int[] {1}));
            });
    assertThat(
            App.numbers(8, 8)
                .map(row -> Lockstep.device().kept("of the job").isPresent())
                .collect())
        .containsOnly(false);
    assertThat(
            App.job(ranks)
                .run(
                    (comm, rows) -> {
                      int[] sum = comm.device().kept("of the job").orElseThrow().toIntArray();
                      comm.device().drop("of the job");
                      comm.allReduce(sum, SUM);
                      return sum[0];
                    }))
        .containsOnly(ranks);
  }

  @Test
  void theDriverHasNone() {
    assertThatThrownBy(Lockstep::device)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("no Spark task");
  }
}
