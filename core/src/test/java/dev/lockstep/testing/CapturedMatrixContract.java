package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Graph;
import dev.lockstep.GroupedCalls;
import dev.lockstep.Mapping;
import dev.lockstep.Matrix;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * The contract for arithmetic and mappings in graphs. A fake GPU cannot compute, so it is apart.
 */
public interface CapturedMatrixContract {
  int ROWS = 20_000;
  int COLUMNS = 8;

  Ranks ranks();

  /**
   * The capture comes first, so it compiles the expressions, and loads the BLAS if no earlier test
   * has. The long sum and the sparse product need scratch memory on a GPU.
   */
  @Test
  default void launchesOfArithmeticGiveTheBitsOfTheSameCallsMadeOneByOne() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              SplittableRandom random = new SplittableRandom(comm.rank());
              try (DeviceBuffer values = device.upload(random.doubles(ROWS * COLUMNS).toArray());
                  DeviceBuffer starts = device.upload(IntStream.rangeClosed(0, ROWS).toArray());
                  DeviceBuffer indices = device.upload(random.ints(ROWS, 0, COLUMNS).toArray())) {
                Matrix dense = values.asMatrix(ROWS, COLUMNS);
                Matrix sparse = values.view(0, ROWS).asSparseMatrix(starts, indices, COLUMNS);
                Matrix replayed = device.matrix(FLOAT64, COLUMNS, 3);
                Matrix direct = device.matrix(FLOAT64, COLUMNS, 3);
                long before = device.allocatedBytes();
                try (Graph graph = comm.capture(() -> step(comm, dense, sparse, replayed))) {
                  assertThat(replayed.toDoubleArray()).containsOnly(0);
                  for (int round = 0; round < 3; round++) {
                    graph.launch();
                    step(comm, dense, sparse, direct);
                    assertThat(replayed.toDoubleArray())
                        .isEqualTo(direct.toDoubleArray())
                        .doesNotContain(0, Double.NaN);
                  }
                }
                assertThat(device.allocatedBytes()).isEqualTo(before);
              }
            });
  }

  private static void step(Communicator comm, Matrix dense, Matrix sparse, Matrix weights) {
    Device device = comm.device();
    try (DeviceBuffer scores = device.allocate(FLOAT64, 3L * ROWS);
        DeviceBuffer sums = device.allocate(FLOAT64, 3L * COLUMNS);
        DeviceBuffer number = device.allocate(FLOAT64, 1)) {
      Matrix z = scores.asMatrix(ROWS, 3);
      Matrix gradient = sums.asMatrix(COLUMNS, 3);
      Matrix total = number.asMatrix(1, 1);
      z.gemm(dense, weights);
      z.assign("z -> tanh(z) - 0.125 * (column + 1)", z);
      total.assign("z -> sum(abs(z) + 0.375)", z);
      gradient.gemm(1, dense.transpose(), z, 1);
      gradient.gemm(1, sparse.transpose(), z, 1);
      gradient.assign("(g, total) -> g / total", gradient, total);
      comm.allReduce(sums, SUM);
      weights.axpy(-0.1, gradient);
    }
  }

  @Test
  default void aCaptureCannotReadAndALaunchCannotUseWhatIsMapped() {
    ranks()
        .check(
            comm -> {
              Matrix x = comm.device().matrix(FLOAT64, 1, 2);
              for (GroupedCalls call :
                  List.<GroupedCalls>of(() -> x.dot(x), x::toDoubleArray, x.values()::map)) {
                assertThatThrownBy(() -> comm.capture(call))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("cannot be captured");
              }
              try (Graph graph = comm.capture(() -> x.scale(2))) {
                try (Mapping mapping = x.values().map()) {
                  mapping.doubles().put(new double[] {3, 4});
                  assertThatThrownBy(graph::launch).hasMessageContaining("are mapped");
                }
                graph.launch();
                assertThat(x.toDoubleArray()).containsExactly(6, 8);
              }
            });
  }
}
