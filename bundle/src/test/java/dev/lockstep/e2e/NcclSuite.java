package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.CtaPolicy;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Graph;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.internal.spark.task.ExecutorState;
import dev.lockstep.testing.CollectivesContract;
import dev.lockstep.testing.Eventually;
import dev.lockstep.testing.GraphContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tests that need the real NCCL and a GPU. */
@Tag("gpu")
class NcclSuite {
  @Test
  void withNoOptionsEveryExecutorGetsARankOnNccl() {
    assertThat(App.FIRST_JOB).isEqualTo(Collections.nCopies(App.defaultRanks(), "nccl"));
  }

  @Test
  void aBufferMayHaveMoreElementsThanAnIntCounts() {
    App.job(App.defaultRanks())
        .foreach((comm, rows) -> CollectivesContract.checkMoreElementsThanAnIntCounts(comm));
  }

  @Test
  void executorsLoadTheOneNcclThatTheSearchFindsAndTheDriverNone() throws IOException {
    List<List<String>> loaded =
        App.job(App.defaultRanks()).run((comm, rows) -> mapped("libnccl.so"));
    System.out.println("FIGURE " + loaded.get(0));
    assertThat(loaded).allSatisfy(files -> assertThat(files).hasSize(1));
    assertThat(mapped("libnccl|libcuda|libjni")).isEmpty();
    // JNA unpacks its glue under such a name.
    assertThat(App.job(1).<List<String>>run((comm, rows) -> mapped("jna\\d+|libamdhip64")).get(0))
        .isEmpty();
  }

  @Test
  void aBarrierTaskOfTheUsersOwnGetsNccl() {
    int ranks = App.defaultRanks();
    assertThat(
            Probes.<String>inOwnBarrierStage(
                App.numbers(10, ranks),
                rows ->
                    Probes.total(Lockstep.communicator(), rows)
                        + " "
                        + Lockstep.communicator().device().backend()))
        .containsOnly("45 nccl");
  }

  @Test
  void theLazyFormGetsNccl() {
    assertThat(
            Lockstep.on(App.numbers(10, 3))
                .mapPartitions(
                    (comm, rows) ->
                        List.of(Probes.total(comm, rows) + " " + comm.device().backend())
                            .iterator())
                .collect())
        .isEqualTo(Collections.nCopies(App.defaultRanks(), "45 nccl"));
  }

  @Test
  void anIdlePoolGivesItsMemoryBackToTheGpu() {
    App.job(App.defaultRanks())
        .option("idleTimeout", "1s")
        .foreach(
            (comm, rows) -> {
              comm.device().allocate(INT8, 1 << 30).close();
              assertThat(ExecutorState.runtime().devices().memoryUse().get(0).reserved())
                  .isGreaterThanOrEqualTo(1 << 30);
              Eventually.holds(
                  () ->
                      assertThat(ExecutorState.runtime().devices().memoryUse().get(0).reserved())
                          .isZero());
            });
  }

  @Test
  void nonBlockingModeWorksToo() {
    App.job(App.defaultRanks())
        .option("blocking", "false")
        .foreach((comm, rows) -> GraphContract.checkEveryKindOfCall(comm));
  }

  @Test
  void aKernelsFirstUseCanBeInACapture() {
    App.job(App.defaultRanks())
        .foreach(
            (comm, rows) -> {
              String source = "extern \"C\" __global__ void addTo(int* x, int by) { *x += by; }";
              try (DeviceBuffer data = comm.device().allocate(INT32, 1);
                  Graph graph =
                      comm.capture(
                          () -> {
                            comm.device()
                                .compile(source, "addTo")
                                .block(1, 1, 1)
                                .launch(data, comm.rank() + 1);
                            comm.allReduce(data, ReduceOp.MAX);
                          })) {
                IntStream.range(0, 20).forEach(i -> graph.launch());
                assertThat(data.toIntArray()).containsExactly(20 * comm.size());
              }
            });
  }

  /** Every field that NCCL 2.28 has. */
  @Test
  void ncclTakesItsOptions() {
    if (App.hasTheJarForCuda12()) {
      assertThatThrownBy(() -> App.job(1).option("ctaPolicy", "zero").run(Probes::total))
          .hasMessageFindingMatch(
              "ctaPolicy=ZERO (needs NCCL 2.28|.*this jar can pass only.*lockstep.jar)");
      return;
    }
    LockstepJob<Integer> job = App.job(App.defaultRanks()).ctaPolicy(CtaPolicy.ZERO);
    for (String option :
        List.of(
            "cga_cluster_size=2",
            "minCTAs=2",
            "netName=Socket",
            "splitShare=true",
            "trafficClass=0",
            "commName=tests",
            "collnetEnable=false",
            "shrinkShare=false",
            "nvlsCTAs=2",
            "nChannelsPerNetPeer=1",
            "nvlinkCentricSched=false",
            "lazySetupChannels=false")) {
      job = job.option(option.split("=")[0], option.split("=")[1]);
    }
    job.foreach(
        (comm, rows) -> {
          try (DeviceBuffer window = comm.allocateWindow(INT32, comm.size())) {
            window.view(comm.rank(), 1).copyFrom(new int[] {7});
            comm.allGather(window.view(comm.rank(), 1), window);
            assertThat(window.toIntArray()).containsOnly(7);
            try (DeviceBuffer other = comm.allocateWindow(INT32, comm.size())) {
              comm.allToAll(window, other);
              assertThat(other.toIntArray()).containsOnly(7);
            }
          }
          CollectivesContract.checkAllReduce(
              comm.split(0, 0, Map.of("maxCTAs", "2", "ctaPolicy", "efficiency")),
              INT32,
              SUM,
              9,
              0);
        });
    // That NCCL saw a field shows only when it objects.
    assertThatThrownBy(
            () ->
                App.job(App.defaultRanks())
                    .option("netName", "NoSuchNet")
                    .foreach((comm, rows) -> comm.barrier()))
        .hasMessageContaining("ncclCommInitRankConfig's ncclGroupEnd returned");
  }

  private static List<String> mapped(String name) throws IOException {
    Pattern file = Pattern.compile("/\\S*/(" + name + ")\\S*");
    return file.matcher(Files.readString(Path.of("/proc/self/maps")))
        .results()
        .map(MatchResult::group)
        .distinct()
        .toList();
  }
}
