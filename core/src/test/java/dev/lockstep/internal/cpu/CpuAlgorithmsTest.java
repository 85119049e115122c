package dev.lockstep.internal.cpu;

import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.CollectivesContract;
import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("serial") // Its lambdas use its own members.
class CpuAlgorithmsTest {
  @ParameterizedTest
  @ValueSource(ints = {2, 3, 5})
  void lengthsAroundEachChangeOfAlgorithmAreRight(int size) {
    try (LocalRanks ranks = LocalRanks.onCpu(size)) {
      ranks.check(
          comm -> {
            for (int step = -1; step <= 1; step++) {
              CollectivesContract.checkAllReduce(
                  comm, INT64, SUM, AllReduce.DOUBLING_BYTES / 8 + step, 1);
              CollectivesContract.checkAllReduce(
                  comm, INT64, SUM, size * AllReduce.SCRATCH_BYTES / 8 + step, 2);
              CollectivesContract.checkAllReduce(
                  comm, INT64, SUM, size * Transport.BACKGROUND_BYTES / 8 + step, 3);
              CollectivesContract.checkBroadcast(comm, INT8, 1, Broadcast.PIECE_BYTES + step);
              CollectivesContract.checkBroadcast(
                  comm, INT64, 1, 2 * Broadcast.PIECE_BYTES / 8 + step);
            }
          });
    }
  }

  @Test
  void aSendInTheBackgroundEndsWhenItsReceiverFails() {
    try (LocalRanks ranks = LocalRanks.onCpu(2)) {
      assertThat(
              ranks.failures(
                  Map.of(),
                  comm -> {
                    if (comm.rank() == 1) {
                      Thread.sleep(200); // Until rank 0 has filled the socket.
                      throw new IOException("the disk is full");
                    }
                    comm.allReduce(comm.device().allocate(INT8, 64 << 20), SUM).await();
                  }))
          .allSatisfy(failure -> assertThat(failure).hasMessageContaining("the disk is full"));
      ranks.check(comm -> CollectivesContract.checkAllReduce(comm, INT64, SUM, 1 << 19, 0));
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "lockstep.full", matches = "true")
  void aBufferMayHaveMoreElementsThanAnIntCounts() {
    try (LocalRanks ranks = LocalRanks.onCpu(2)) {
      ranks.check(
          Map.of("maxDeviceMemory", "3g"), CollectivesContract::checkMoreElementsThanAnIntCounts);
    }
  }
}
