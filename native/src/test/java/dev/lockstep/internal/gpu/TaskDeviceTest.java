package dev.lockstep.internal.gpu;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.internal.bootstrap.Bootstrap;
import dev.lockstep.internal.bootstrap.RankLifecycle;
import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.cuda.OnFakeGpus;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.testing.JavaCodec;
import dev.lockstep.testing.LocalRanks;
import org.junit.jupiter.api.Test;

/** Devices with no communicator, on the GPU of rank 0. */
class TaskDeviceTest extends OnFakeGpus {
  private int tasks;

  @Test
  void tasksRunSideBySideWithoutNcclAndGiveTheirMemoryBack() {
    for (int wave = 0; wave < 3; wave++) {
      RankLifecycle first = start();
      RankLifecycle second = start();
      DeviceBuffer leaked = first.device().upload(new int[] {1, 2});
      assertThatThrownBy(() -> second.device().allocate(INT32, 2).copyFrom(leaked))
          .hasMessageContainingAll("does not belong to Task " + tasks, "Lockstep.device()");
      assertThat(leaked.toIntArray()).containsExactly(1, 2);
      second.finish();
      first.finish();
      assertThatThrownBy(leaked::toIntArray).hasMessageContaining("has ended");
    }
    assertThat(ranks.executor(0).memoryUse()).map(MemoryUse::reserved).containsExactly(0L, 0L);
    assertThat(host.calls().keySet()).noneMatch(call -> call.startsWith("ncclComm"));
  }

  @Test
  void aTaskNeitherHoldsUpAJobNorCostsItItsCommunicator() {
    RankLifecycle task = start();
    ranks.check(comm -> comm.allReduce(new int[1], SUM));
    int rounds = ranks.rounds.get();
    assertThat(task.abandon(new IllegalStateException("a bad row")))
        .hasMessageContainingAll("Task 1", "a bad row");

    RankLifecycle next = start();
    ranks.check(comm -> comm.allReduce(new int[1], SUM));
    assertThat(ranks.rounds).hasValue(rounds);
    assertThat(next.device().matrix(INT32, 1, 1).values().toIntArray()).containsExactly(0);
    next.finish();
  }

  @Test
  void aDeviceThatFailsToStartIsThereForTheNextTask() {
    host.failAt("cuMemHostAlloc", 1);
    assertThatThrownBy(this::start).hasMessageContainingAll("Task 1", "cannot pin");
    start().finish();
    assertThat(ranks.executor(0).memoryUse()).hasSize(1);
  }

  private RankLifecycle start() {
    RankSpec spec =
        new RankSpec(
            0,
            1,
            "e0",
            Integer.toString(++tasks),
            "",
            ranks.implementation(),
            new DeviceRequest("0", true, LocalRanks.HOST, Options.DEFAULTS, key -> ""),
            new JavaCodec(),
            new DriverClient.None(0),
            Observer.NONE,
            () -> false);
    return Bootstrap.withoutCommunicator(spec, ranks.executor(0));
  }
}
