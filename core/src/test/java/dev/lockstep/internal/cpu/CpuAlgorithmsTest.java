package dev.lockstep.internal.cpu;

import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.CollectivesContract;
import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SuppressWarnings("serial") // Its lambdas use its own members.
class CpuAlgorithmsTest {
  @ParameterizedTest
  @CsvSource({"2,false", "3,false", "5,false", "3,true"})
  void lengthsAroundEachChangeOfAlgorithmAreRight(int size, String tls) {
    try (LocalRanks ranks =
        LocalRanks.onCpu(size).sparkConf(Map.of("spark.ssl.rpc.enabled", tls))) {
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

  @Test
  @EnabledOnOs(OS.LINUX)
  void onlyThePairsThatACallUsesAreConnected() throws IOException {
    int size = 16;
    long before = sockets();
    try (LocalRanks ranks = LocalRanks.onCpu(size)) {
      ranks.check(comm -> CollectivesContract.checkAllReduce(comm, INT64, SUM, 1, 0));
      // Each rank's port, both ends of the star, and four partners for each rank.
      assertThat(sockets() - before).isBetween(4L * size, size + 2L * (size - 1) + 4 * size);
    }
  }

  private static long sockets() throws IOException {
    long count = 0;
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      for (Path descriptor : open.toList()) {
        count +=
            Files.isSymbolicLink(descriptor)
                    && Files.readSymbolicLink(descriptor).toString().startsWith("socket:")
                ? 1
                : 0;
      }
    }
    return count;
  }
}
