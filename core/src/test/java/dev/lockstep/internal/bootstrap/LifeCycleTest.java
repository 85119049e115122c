package dev.lockstep.internal.bootstrap;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.comm.DeviceRegistry;
import dev.lockstep.testing.CollectivesContract;
import dev.lockstep.testing.Eventually;
import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests of what lasts from job to job, and what does not. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class LifeCycleTest {
  private final LocalRanks ranks = LocalRanks.onCpu(3);

  @AfterEach
  void close() {
    ranks.close();
  }

  @Test
  void laterJobsNeedNoRendezvous() {
    for (int job = 0; job < 100; job++) {
      sum();
    }
    assertThat(ranks.rounds).hasValue(1);
  }

  @Test
  void onlyACommunicatorsOwnOptionsMakeANewOne() {
    sum();
    ranks.check(Map.of("timeout", "9s", "lazySetupChannels", "TRUE"), Communicator::barrier);
    assertThat(ranks.rounds).hasValue(1);
    ranks.check(Map.of("lazySetupChannels", "false"), Communicator::barrier);
    assertThat(ranks.rounds).hasValue(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRankOutlivesTheExecutorOfOneThatReturnedUnlessItCallsAgain(boolean callsAgain) {
    CountDownLatch gone = new CountDownLatch(1);
    List<CompletableFuture<Boolean>> tasks =
        ranks.start(
            Map.of(),
            comm -> {
              Communicator rest = comm.split(comm.rank() == 0 ? 0 : 1, 0);
              if (comm.rank() > 0) {
                gone.await();
                if (callsAgain) {
                  rest.barrier();
                }
              }
              return true;
            });
    tasks.get(0).join();
    ranks.stopExecutor(0);
    gone.countDown();
    if (callsAgain) {
      assertThatThrownBy(tasks.get(1)::join).hasCauseInstanceOf(RankLostException.class);
    } else {
      assertThat(tasks).map(CompletableFuture::join).containsOnly(true);
    }
    tasks.forEach(task -> task.exceptionally(ended -> false).join());
  }

  @Test
  void anotherStageLeavesACommunicatorToTheRanksThatStillUseIt() throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    List<CompletableFuture<Boolean>> first =
        ranks.start(
            Map.of(),
            comm -> {
              Communicator rest = comm.split(comm.rank() == 0 ? 0 : 1, 0);
              if (comm.rank() > 0) {
                started.await();
                rest.barrier();
              }
              return true;
            });
    first.get(0).join();
    List<CompletableFuture<Boolean>> second =
        ranks.start(Map.of("lazySetupChannels", "false"), comm -> true);
    Eventually.holds(() -> assertThat(ranks.rounds).hasValueGreaterThan(1));
    Thread.sleep(200);
    started.countDown();
    assertThat(first).map(CompletableFuture::join).containsOnly(true);
    assertThat(second).map(CompletableFuture::join).containsOnly(true);
  }

  @Test
  void aKernelIsRefusedByName() {
    assertThatThrownBy(() -> ranks.check(comm -> comm.device().compile("", "scale")))
        .hasMessageContainingAll("cpu backend", "kernel scale");
  }

  @Test
  void aReplacedExecutorGetsANewCommunicator() {
    sum();
    ranks.replaceExecutor(2);
    sum();
    ranks.replaceExecutor(0);
    sum();
    assertThat(ranks.rounds).hasValue(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void anotherStageDoesNotWaitForTheSlowestRank(String lazySetupChannels) {
    CountDownLatch secondEnded = new CountDownLatch(1);
    List<CompletableFuture<Boolean>> first =
        ranks.start(Map.of(), comm -> comm.rank() == 0 || secondEnded.await(1, TimeUnit.MINUTES));
    first.get(0).join();
    try {
      ranks.check(
          Map.of("queueTimeout", "5s", "lazySetupChannels", lazySetupChannels),
          Communicator::barrier);
    } finally {
      secondEnded.countDown();
    }
    assertThat(first).map(CompletableFuture::join).containsOnly(true);
  }

  @Test
  void aHandleThrowsOnceItsTaskHasEnded() {
    record Kept(Communicator comm, Device device, DeviceBuffer buffer) {}
    Kept kept =
        ranks.run(comm -> new Kept(comm, comm.device(), comm.device().allocate(INT32, 1))).get(0);
    List<Runnable> uses =
        List.of(
            kept.comm::rank,
            kept.comm::barrier,
            () -> kept.comm.saveCheckpoint("late"),
            () -> kept.comm.allocateWindow(INT32, 1),
            () -> kept.comm.allGatherObjects("late"),
            () -> kept.comm.broadcastObject("late", 0),
            () -> kept.comm.allReduceObjects("late", String::concat),
            () -> kept.comm.batches(List.of(1).iterator(), 1),
            () -> kept.comm.split(0, 0),
            () -> kept.comm.allReduce(new int[1], SUM),
            () -> kept.comm.broadcast(new int[1], 0),
            () -> kept.comm.checkpoint(String.class),
            () -> kept.comm.group(() -> {}),
            kept.buffer::toIntArray,
            () -> kept.device.upload(new int[1]));
    for (Runnable use : uses) {
      assertThatThrownBy(use::run)
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("has ended");
    }
    kept.buffer.close();
    sum();
  }

  @Test
  void anotherRanksBufferIsRefused() {
    AtomicReference<DeviceBuffer> shared = new AtomicReference<>();
    ranks.check(
        comm -> {
          try (DeviceBuffer own = comm.device().allocate(INT32, 1)) {
            if (comm.rank() == 0) {
              shared.set(own);
            }
            comm.barrier();
            if (comm.rank() == 1) {
              assertThatThrownBy(() -> comm.allReduce(shared.get(), SUM))
                  .hasMessageContaining("does not belong to Rank 1");
            }
            comm.barrier();
          }
        });
  }

  @Test
  void poolsShrinkOnlyOnceIdle() {
    ranks.check(comm -> comm.device().allocate(INT8, 1 << 20).close());
    DeviceRegistry executor = ranks.executor(0);
    ranks.now.addAndGet(Duration.ofSeconds(9).toNanos());
    executor.tidy();
    assertThat(executor.memoryUse().get(0).reserved()).isEqualTo(1 << 20);
    assertThat(executor.memoryUse().get(0).staging()).isEqualTo(16 << 20);
    ranks.now.addAndGet(Duration.ofSeconds(1).toNanos());
    executor.tidy();
    assertThat(executor.memoryUse().get(0).reserved()).isZero();
    assertThat(executor.memoryUse().get(0).staging()).isZero();
    sum();
    assertThat(ranks.rounds).hasValue(1);
  }

  @Test
  void shrinkingDuringATaskKeepsWhatItUses() {
    ranks.check(
        comm -> {
          DeviceRegistry executor = ranks.executor(comm.rank());
          comm.device().allocate(INT8, 1 << 20).close();
          try (DeviceBuffer kept = comm.device().upload(new int[] {7})) {
            comm.barrier();
            ranks.now.addAndGet(Duration.ofMinutes(1).toNanos());
            executor.tidy();
            assertThat(executor.memoryUse().get(0).reserved()).isBetween(4L, 1024L);
            assertThat(kept.toIntArray()).containsExactly(7);
          }
        });
  }

  @Test
  void unusedBlocksCountAgainstTheCap() {
    ranks.check(
        Map.of("maxDeviceMemory", "4m"),
        comm -> {
          for (int mib = 1; mib <= 4; mib++) {
            comm.device().allocate(INT8, mib << 20).close();
            assertThat(ranks.executor(comm.rank()).memoryUse().get(0).reserved())
                .isLessThanOrEqualTo(4 << 20);
          }
        });
  }

  @Test
  void concurrentJobsDoNotMixTheirData() {
    List<CompletableFuture<Integer>> tasks = new ArrayList<>();
    for (int job = 0; job < 6; job++) {
      int value = job;
      tasks.addAll(
          ranks.start(
              Map.of(),
              comm -> {
                int[] data = {value};
                comm.allReduce(data, SUM);
                return data[0] - 3 * value;
              }));
    }
    assertThat(tasks).map(CompletableFuture::join).containsOnly(0);
  }

  @Test
  void closingLeavesNoThreadEvenAfterAFailure() {
    sum();
    ranks.failures(
        Map.of(),
        comm -> {
          throw new IOException("broken");
        });
    sum();
    assertThat(ourThreads()).isNotEmpty();
    ranks.close();
    Eventually.holds(() -> assertThat(ourThreads()).isEmpty());
  }

  private static List<String> ourThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith("lockstep-"))
        .toList();
  }

  private void sum() {
    ranks.check(comm -> CollectivesContract.checkAllReduce(comm, INT64, SUM, 8, 0));
  }
}
