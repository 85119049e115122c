package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spi.Backends;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.Test;

/** Two executors with the GPUs 17 and 19, and more task slots than that. */
class GpuPlacementSuite {
  private static final List<String> ALL = List.of("0:17", "0:19", "1:17", "1:19");

  @Test
  void byDefaultEachGpuGetsOneRank() {
    assertThat(App.FIRST_JOB).hasSize(4);
    for (int job = 0; job < 5; job++) {
      assertThat(Lockstep.on(App.numbers(8, 4)).run(GpuPlacementSuite::gpu))
          .containsExactlyInAnyOrderElementsOf(ALL);
    }
  }

  @Test
  void fewerRanksSpreadOverTheExecutors() {
    assertThat(App.job(2).run(Probes::executor)).containsExactly("0", "1");
  }

  @Test
  void theLazyFormAlsoGivesEachRankItsOwnGpu() {
    assertThat(
            App.job(4).mapPartitions((comm, rows) -> List.of(gpu(comm, rows)).iterator()).collect())
        .containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  void anOrdinaryTaskGetsTheGpuThatSparkAssigned() {
    assertThat(
            App.numbers(16, 16)
                .map(
                    row ->
                        Lockstep.device()
                            .name()
                            .endsWith(
                                ":" + TaskContext.get().resourcesJMap().get("gpu").addresses()[0]))
                .collect())
        .containsOnly(true);
  }

  @Test
  void allCoresLoadAndEachRankFindsItsDataOnItsGpu() {
    BlockLoader<Integer> loader =
        (rows, sink) -> {
          assertThat(TaskContext.get().resourcesJMap())
              .as("what would limit the loading tasks")
              .isEmpty();
          Residents.load(rows, sink);
        };
    try (ResidentData data = Lockstep.on(App.numbers(16, 16)).load(loader)) {
      // A rank's own GPU accounts for its shard and no other.
      assertThat(
              data.<Boolean>run(
                  (comm, shard) ->
                      shard.bytes() == comm.device().allocatedBytes() && shard.bytes() > 0))
          .hasSize(4)
          .containsOnly(true);
      assertThat(data.<String>run((comm, shard) -> comm.device().name())).isEqualTo(ALL);
      Residents.assertEachOnce(data.run(Residents::rows), 16);
    }
  }

  @Test
  void moreRanksThanGpusAreRefused() {
    assertThatThrownBy(() -> App.job(5).run(Probes::executor))
        .hasMessageContainingAll("5 rank(s)", "4 GPUs", "ranks(4)");
  }

  @Test
  void assignedGpusWithoutNcclFailAndSayWhereTheyLooked() {
    assumeFalse(Backends.named("nccl").localGpus(Options.DEFAULTS) > 0, "This host has NCCL.");
    assertThatThrownBy(() -> App.job(2).option("backend", "auto").run(Probes::total))
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll(
            "host ", "lacks", "Searched: ", "/usr/lib64", "spark.lockstep.libraryPath");
  }

  @Test
  void theCpuBackendCanStillBeAskedFor() {
    assertThat(App.job(2).option("backend", "cpu").run(Probes::total)).containsExactly(1L, 1L);
  }

  private static String gpu(Communicator comm, Iterator<Integer> rows) {
    return comm.device().name();
  }
}
