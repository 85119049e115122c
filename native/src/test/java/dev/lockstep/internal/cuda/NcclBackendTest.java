package dev.lockstep.internal.cuda;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.Graph;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.RankLostException;
import dev.lockstep.Work;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.testing.CollectivesContract;
import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("serial") // Its lambdas use its own members.
class NcclBackendTest extends OnFakeGpus {

  @Test
  void aRankUsesTheGpuThatSparkAssigned() {
    ranks.assign(rank -> rank == 0 ? "3" : "GPU-00000000-0000-00ab-0000-000000000001");
    assertThat(ranks.<String>run(comm -> comm.device().name()))
        .containsExactly("GPU 3 (Fake)", "GPU 1 (Fake)");
  }

  @Test
  void addressesFollowCudaVisibleDevices() {
    host.environment.put("CUDA_VISIBLE_DEVICES", "7, 5,2,4");
    GpuLibraries libraries = host.libraries();
    assertThat(libraries.ordinal(assigned("5"))).isEqualTo(1);
    assertThat(libraries.ordinal(assigned("2"))).isEqualTo(2);
    assertThatThrownBy(() -> libraries.ordinal(assigned("6")))
        .hasMessageContainingAll("address 6", "CUDA_VISIBLE_DEVICES=7,5,2,4");
  }

  @Test
  void twoRanksOnOneGpuAreRefusedBeforeNcclSeesThem() {
    assertThatThrownBy(() -> ranks.assign(rank -> "2").check(Communicator::barrier))
        .hasMessageContainingAll("Rank 0", "Rank 1", "both on GPU-", "spark.lockstep.shareGpus");
    assertThat(host.calls()).doesNotContainKey("ncclGetUniqueId");
  }

  @Test
  void anOldNcclIsRefusedWithBothVersions() {
    host.nccl.version = 22105;
    assertThatThrownBy(() -> ranks.check(Communicator::barrier))
        .hasMessageContainingAll("NCCL 2.21.5", "NCCL 2.26.2", LocalRanks.HOST);
  }

  @Test
  void aV100IsSentToTheOtherJar() {
    host.cuda.capability = 7;
    assertThatThrownBy(() -> ranks.check(Communicator::barrier))
        .hasMessageContainingAll("capability 7.0", "needs 7.5", "lockstep-cuda12.jar");
  }

  @Test
  void aGpuWithoutMemoryPoolsIsRefused() {
    host.cuda.hasPools = false;
    assertThatThrownBy(() -> ranks.check(Communicator::barrier))
        .hasMessageContainingAll("no memory pools", "whole GPUs");
  }

  @ParameterizedTest
  @CsvSource({"allReduce", "send", "graph", "split"})
  void ranksOfOneProcessLaunchOnlyOnceBothHaveTheCall(String kind) {
    String call =
        kind.equals("send") ? "ncclSend" : kind.equals("graph") ? "cuGraphLaunch" : "ncclAllReduce";
    ranks
        .inOneExecutor()
        .check(
            all -> {
              Communicator comm = kind.equals("split") ? all.split(0, -all.rank()) : all;
              try (DeviceBuffer data = comm.device().upload(new int[] {1})) {
                Supplier<Work> step =
                    kind.equals("graph")
                        ? comm.capture(() -> comm.allReduce(data, SUM))::launch
                        : kind.equals("send")
                            ? () -> comm.rank() == 0 ? comm.send(data, 1) : comm.receive(data, 0)
                            : () -> comm.allReduce(data, SUM);
                // The first call waits anyway, since it connects. For transfers that adds a send on
                // each rank.
                step.get().await();
                if (comm.rank() == 1) {
                  Thread.sleep(300);
                  assertThat(host.calls()).containsEntry(call, kind.equals("send") ? 3 : 2);
                }
                step.get().await();
                assertThat(data.toIntArray()).containsExactly(kind.equals("send") ? 1 : 4);
              }
            });
  }

  @Test
  void aCallLeavesNoContextCurrent() {
    ranks.check(
        comm -> {
          comm.allReduce(new int[1], SUM);
          assertThat(host.cuda.current()).isEqualTo(-1);
        });
  }

  @Test
  void anAsynchronousErrorNamesTheCallAndTheNextJobWorks() {
    assertThatThrownBy(
            () ->
                ranks.check(
                    comm -> {
                      comm.barrier();
                      host.nccl.asyncError = 6;
                      comm.allReduce(new int[1], SUM);
                    }))
        .hasMessageContainingAll("Rank ", "ncclAllReduce returned 6", "NCCL's own words");
    host.nccl.asyncError = 0;
    ranks.check(comm -> CollectivesContract.checkAllReduce(comm, INT32, SUM, 3, 0));
    assertThat(host.calls()).containsEntry("ncclGetUniqueId", 2);
  }

  @ParameterizedTest
  @CsvSource({"true,false", "false,false", "true,true", "false,true"})
  void aLaunchThatTimesOutKeepsItsMemoryUntilTheAbort(String blocking, boolean captured) {
    ranks.check(Map.of("blocking", blocking), Communicator::barrier);
    host.nccl.stalled = true;
    assertThatThrownBy(
            () ->
                ranks.check(
                    Map.of("blocking", blocking, "timeout", "300ms"),
                    comm -> {
                      DeviceBuffer data = comm.device().allocate(INT32, 1);
                      Object unused =
                          captured
                              ? comm.capture(() -> comm.allReduce(data, SUM))
                              : comm.allReduce(data, SUM);
                    }))
        .hasMessageContainingAll("timed out after 300ms", "allReduce of 1 INT32");
    ranks.now.addAndGet(Duration.ofMinutes(1).toNanos());
    ranks.executor(0).tidy();
    host.nccl.stalled = false;
    ranks.check(comm -> CollectivesContract.checkAllReduce(comm, INT32, SUM, 3, 0));
  }

  @Test
  void anInterruptFreesAThreadThatIsBlockedInNccl() {
    ranks.check(Communicator::barrier);
    host.nccl.stalled = true;
    assertThatThrownBy(
            () ->
                ranks.check(
                    comm -> {
                      DeviceBuffer data = comm.device().allocate(INT32, 1);
                      Thread.currentThread().interrupt();
                      comm.allReduce(data, SUM);
                    }))
        .hasMessageContaining("was interrupted while waiting for call 1, allReduce");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void aSetUpThatAPeerNeverJoinsIsGivenUp(String blocking) {
    host.failAt("ncclCommInitRankConfig", 2);
    assertThatThrownBy(() -> ranks.check(Map.of("blocking", blocking), Communicator::barrier))
        .hasMessageContaining("ncclCommInitRankConfig returned");
    host.failAt("ncclCommSplit", 2);
    assertThatThrownBy(() -> ranks.check(Map.of("blocking", blocking), comm -> comm.split(0, 0)))
        .hasMessageContaining("ncclCommSplit returned");
  }

  @Test
  void aGraphIsOneLaunchAndMakesNoNcclCall() {
    ranks.check(
        comm -> {
          try (DeviceBuffer data = comm.device().allocate(INT32, 1);
              Graph graph =
                  comm.capture(
                      () -> {
                        comm.device().compile("", "store").launch(data, 2);
                        comm.allReduce(data, SUM);
                      })) {
            for (int i = 0; i < 40; i++) {
              graph.launch();
            }
            assertThat(data.toIntArray()).containsExactly(6);
          }
        });
    assertThat(host.calls())
        .containsEntry("cuGraphLaunch", 80)
        .containsEntry("cuLaunchKernel", 2)
        .containsEntry("ncclAllReduce", 2);
  }

  @Test
  void fewCallsAreQueuedInGraphsBehindOneThatIsStuck() {
    ranks.check(Communicator::barrier);
    CountDownLatch failed = new CountDownLatch(1);
    assertThatThrownBy(
            () ->
                ranks.check(
                    Map.of("timeout", "300ms"),
                    comm -> {
                      DeviceBuffer data = comm.device().allocate(INT32, 1);
                      Graph graph = comm.capture(() -> comm.allReduce(data, SUM));
                      try {
                        for (int i = 0; comm.rank() == 0 && i < 100; i++) {
                          graph.launch();
                        }
                        failed.await();
                      } finally {
                        failed.countDown();
                      }
                    }))
        .isInstanceOf(LockstepTimeoutException.class);
    assertThat(host.calls()).containsEntry("cuGraphLaunch", 16);
  }

  /**
   * Rank 0 blocks outside Lockstep, as it would in cudaStreamSynchronize, and rank 1 never calls.
   */
  @ParameterizedTest
  @CsvSource({"0,timed out after 300ms waiting for its work up to call 2", "6,returned 6"})
  void theWatchdogFreesAStreamThatNoOneWaitsFor(int error, String message) {
    ranks.check(Communicator::barrier);
    CountDownLatch freed = new CountDownLatch(1);
    assertThatThrownBy(
            () ->
                ranks.check(
                    Map.of("timeout", "300ms"),
                    comm -> {
                      comm.barrier();
                      if (comm.rank() == 0) {
                        DeviceStream stream = comm.device().newStream();
                        long handle = stream.address();
                        comm.allReduce(comm.device().allocate(INT32, 1), SUM).orderBefore(stream);
                        host.nccl.asyncError = error;
                        host.cuda.cuStreamSynchronize(handle);
                        freed.countDown();
                      }
                      freed.await();
                    }))
        .isExactlyInstanceOf(error == 0 ? LockstepTimeoutException.class : RankLostException.class)
        .hasMessageContaining(message);
    assertThat(freed.getCount()).isZero();
  }

  @Test
  void ncclStartsNoConnectionForACallThatItsPeerNeverMakes() {
    assertThatThrownBy(
            () ->
                ranks.check(
                    comm -> {
                      DeviceBuffer data = comm.device().allocate(INT32, 1);
                      Work unused =
                          comm.rank() == 0 ? comm.allReduce(data, SUM) : comm.send(data, 0);
                    }))
        .hasMessageContaining("different calls");
    assertThat(host.calls()).doesNotContainKeys("ncclAllReduce", "ncclSend");
  }

  @Test
  void norForTheSendsOfAnUnequalAllGather() {
    assertThatThrownBy(
            () ->
                ranks.check(
                    comm -> {
                      comm.barrier();
                      DeviceBuffer all = comm.device().allocate(INT32, 3);
                      Work unused =
                          comm.rank() == 0
                              ? comm.allGather(all.view(0, 1), all, new long[] {1, 2})
                              : comm.allReduce(all, SUM);
                    }))
        .hasMessageContaining("different calls");
    assertThat(host.calls()).doesNotContainKeys("ncclSend", "ncclRecv");
  }

  @Test
  void variablesThatChangeNcclsWorkAreAmongWhatRanksCompare() {
    host.environment.putAll(
        Map.of("NCCL_ALGO", "Ring", "NCCL_MAX_CTAS", "2", "NCCL_DEBUG", "INFO"));
    assertThat(host.libraries().identity()).isEqualTo("NCCL 2.28.9 NCCL_ALGO=Ring NCCL_MAX_CTAS=2");
  }

  @Test
  void concurrentJobsTakeTurnsOnTheGpus() {
    AtomicInteger onFirstGpu = new AtomicInteger();
    List<CompletableFuture<Boolean>> tasks = new ArrayList<>();
    for (int job = 0; job < 4; job++) {
      tasks.addAll(
          ranks.start(
              Map.of(),
              comm -> {
                boolean alone = comm.rank() != 0 || onFirstGpu.incrementAndGet() == 1;
                CollectivesContract.checkAllReduce(comm, INT32, SUM, 3, 0);
                onFirstGpu.addAndGet(comm.rank() == 0 ? -1 : 0);
                return alone;
              }));
    }
    assertThat(tasks).map(CompletableFuture::join).containsOnly(true);
    assertThat(host.calls()).containsEntry("cuStreamCreate", 2);
  }

  @Test
  void runningOutOfMemoryPointsAtRapidsWhenThatIsOn() {
    ranks.sparkConf(
        Map.of("spark.plugins", "com.nvidia.spark.SQLPlugin,dev.lockstep.plugin.LockstepPlugin"));
    assertThatThrownBy(() -> ranks.check(comm -> comm.device().allocate(INT8, 600 << 20)))
        .hasMessageContainingAll(
            "allocate 600.0 MiB",
            "cap of 921.6 MiB",
            "512.0 MiB free of 1.0 GiB",
            "spark.rapids.memory.gpu.pool");
  }

  @Test
  void anIdlePoolGivesItsMemoryBack() {
    ranks.check(comm -> comm.device().allocate(INT8, 1 << 20).close());
    assertThat(ranks.executor(0).memoryUse().get(0).reserved()).isEqualTo(1 << 20);
    ranks.now.addAndGet(Duration.ofSeconds(10).toNanos());
    ranks.executor(0).tidy();
    assertThat(ranks.executor(0).memoryUse().get(0).reserved()).isZero();
    assertThat(host.openResources()).containsOnlyOnce("pinned memory");
  }

  @Test
  void gpusAreCountedFromDeviceFiles(@TempDir Path dev) throws IOException {
    for (String name : List.of("nvidia0", "nvidia5", "nvidiactl", "nvidia-uvm")) {
      Files.createFile(dev.resolve(name));
    }
    assertThat(NcclBackend.countGpus(dev, Map.of())).isEqualTo(2);
    assertThat(NcclBackend.countGpus(dev, Map.of("CUDA_VISIBLE_DEVICES", "1"))).isEqualTo(1);
    assertThat(NcclBackend.countGpus(dev, Map.of("CUDA_VISIBLE_DEVICES", ""))).isZero();
    assertThat(NcclBackend.countGpus(dev, Map.of("CUDA_VISIBLE_DEVICES", "-1,0"))).isZero();
  }

  private static DeviceRequest assigned(String address) {
    return new DeviceRequest(address, true, LocalRanks.HOST, Options.DEFAULTS, key -> "");
  }
}
