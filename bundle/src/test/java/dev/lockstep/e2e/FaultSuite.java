package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Graph;
import dev.lockstep.GroupedCalls;
import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.RankLostException;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.testing.DisagreementContract;
import dev.lockstep.testing.Ranks;
import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The fault table, on two executors that are real processes. */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings("serial") // Its lambdas use its own members.
class FaultSuite implements DisagreementContract {
  static final class DiskFull extends IOException {}

  private long start;

  @Override
  public Ranks ranks() {
    return new ContractSuite.SparkRanks(2, App.backend());
  }

  /** Each test starts on a working communicator, and so shows that the last one's fault is over. */
  @BeforeEach
  void warmUp() {
    assertThat(App.job(2).run(Probes::total)).containsOnly(1L);
    start = System.nanoTime();
  }

  @AfterEach
  void showTime(TestInfo test) {
    System.out.printf("FIGURE %s took %d ms%n", test.getDisplayName(), elapsed().toMillis());
  }

  @Override
  @ParameterizedTest
  @MethodSource("dev.lockstep.testing.DisagreementContract#cases")
  public void theJobFailsWithBothSidesThoughTheTasksCatchEverything(Case disagreement) {
    DisagreementContract.super.theJobFailsWithBothSidesThoughTheTasksCatchEverything(disagreement);
    assertWithin(10);
  }

  @Test
  void aTasksExceptionIsTheCauseAndIsNotRetried() {
    assertThatThrownBy(
            () ->
                App.job(2)
                    .foreach(
                        (comm, rows) -> {
                          if (comm.rank() == 1 && comm.attempt() == 0) {
                            throw new DiskFull();
                          }
                          comm.barrier();
                        }))
        .isExactlyInstanceOf(LockstepException.class)
        .hasMessageStartingWith("Rank 1 (executor")
        .hasCauseExactlyInstanceOf(DiskFull.class);
    assertWithin(5);
  }

  @Test
  void aDisagreementEndsTheJobWhileTheTasksAreBusyElsewhere() {
    assertThatThrownBy(
            () ->
                App.job(2)
                    .foreach(
                        (comm, rows) -> {
                          comm.allReduce(
                              comm.device().allocate(INT32, 1), comm.rank() == 0 ? SUM : MAX);
                          while (!TaskContext.get().isInterrupted()) {
                            Thread.sleep(10);
                          }
                        }))
        .hasMessageContaining("different calls");
    assertWithin(10);
  }

  @Test
  void aSlowRankIsNotAccused() {
    assertThat(
            App.job(2)
                .<Long>run(
                    (comm, rows) -> {
                      Thread.sleep(comm.rank() * 3000L);
                      return Probes.total(comm, rows);
                    }))
        .containsOnly(1L);
  }

  @Test
  void aKilledExecutorIsNoticed() {
    assertThatThrownBy(() -> App.job(2).option("maxAttempts", "1").run(countToFive(0)))
        .isInstanceOf(RankLostException.class)
        .hasMessageContaining("attempt 1 of 1 (spark.lockstep.maxAttempts)");
    assertWithin(5);
  }

  @Test
  void anExecutorThatIsKilledAmongLaunchesOfAGraphIsRetried() {
    assertThat(
            App.job(2)
                .<String>run(
                    (comm, rows) -> {
                      try (DeviceBuffer data = comm.device().upload(new int[] {1});
                          Graph graph = comm.capture(() -> comm.allReduce(data, SUM))) {
                        for (int step = 0; step < 25; step++) {
                          if (step == 3 && comm.attempt() == 0 && comm.rank() == 1) {
                            data.toIntArray();
                            Sabotage.signalSelf("KILL");
                          }
                          graph.launch();
                        }
                        return data.toIntArray()[0] + " at attempt " + comm.attempt();
                      }
                    }))
        .containsOnly((1 << 25) + " at attempt 1");
  }

  /** However much is queued behind the launch that is stuck, the abort must get through it. */
  @ParameterizedTest
  @CsvSource({"1,2000", "200,20"})
  void launchesOfAGraphThatAPeerNeverJoinsAreAborted(int calls, int launches) {
    assertRankZeroTimesOutAndItsDeviceRecovers(
        "in a launch of graph 1",
        comm -> {
          DeviceBuffer data = comm.device().allocate(INT32, 1);
          Graph graph =
              comm.capture(() -> IntStream.range(0, calls).forEach(i -> comm.allReduce(data, SUM)));
          for (int i = 0; comm.rank() == 0 && i < launches; i++) {
            graph.launch();
          }
        });
  }

  /** On NCCL, a group's first transfers connect inside the launch, where the thread is blocked. */
  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void aConnectionThatAPeerNeverJoinsIsAborted(String blocking) {
    assertRankZeroTimesOutAndItsDeviceRecovers(
        "send of 1 INT32 to rank 1",
        comm -> {
          Communicator fresh = comm.split(7, 0, Map.of("blocking", blocking));
          if (comm.rank() == 0) {
            swapWithPeer(fresh);
          }
        });
  }

  /** The peer goes during NCCL's set-up, or as the other rank starts to connect in a launch. */
  @ParameterizedTest
  @CsvSource({"KILL,true", "STOP,true", "KILL,false", "STOP,false"})
  void aRankThatIsBlockedInNcclOutlivesItsPeer(String signal, boolean inSetUp) {
    assumeTrue(!App.backend().equals("cpu"));
    String survivor = App.job(2).run(Probes::executor).get(0);
    ProcessHandle victim = executorProcess(2, 1);
    long pid = victim.pid();
    try {
      App.job(2)
          .foreach(
              (comm, rows) -> {
                if (inSetUp && ProcessHandle.current().pid() == pid) {
                  Sabotage.signalSelfOnceThreadRuns(signal, "lockstep-nccl-setup");
                }
              });
      Throwable failure =
          catchThrowable(
              () ->
                  App.job(2)
                      .option("maxCTAs", "3") // This needs a new communicator.
                      .option("timeout", "4s")
                      .option("maxAttempts", "1")
                      .foreach(
                          (comm, rows) -> {
                            comm.barrier();
                            if (ProcessHandle.current().pid() == pid) {
                              Sabotage.signalSelf(signal);
                            }
                            swapWithPeer(comm);
                          }));
      assertThat(failure)
          .isInstanceOf(
              signal.equals("KILL") ? RankLostException.class : LockstepTimeoutException.class);
      assertWithin(12);
    } finally {
      victim.destroyForcibly();
    }
    assertThat(App.job(2).run(Probes::executor)).contains(survivor);
  }

  /** No peer reports it, so the driver has only what Spark says. */
  @Test
  void theLossOfALoneRanksExecutorIsRetried() {
    assertThat(Lockstep.on(App.numbers(100, 1)).ranks(1).run(countToFive(0)))
        .containsExactly("attempt 1 of 1 ranks from step 3: 24750");
  }

  @Test
  void theRetryWaitsForAsManyRanksAndResumesFromTheCheckpoint() {
    assertThat(Lockstep.on(App.numbers(100, 3)).ranks(2).run(countToFive(1)))
        .containsExactly(
            "attempt 1 of 2 ranks from step 3: 24750", "attempt 1 of 2 ranks from step 3: 24750");
  }

  @Test
  void theRetryMayGoOnWithFewerRanks() throws Exception {
    // On a fast machine, the replacement would be there in time for the retry.
    Future<ProcessHandle> replacement = Sabotage.freezeNextExecutor();
    try {
      assertThat(
              Lockstep.on(App.numbers(100, 2)).ranks(2).option("minRanks", "1").run(countToFive(0)))
          .containsExactly("attempt 1 of 1 ranks from step 3: 24750");
    } finally {
      Sabotage.signal("CONT", replacement.get(30, TimeUnit.SECONDS));
    }
  }

  @Test
  void lostShuffleOutputIsComputedAgain() {
    assertThat(
            Lockstep.on(App.numbers(100, 5))
                .ranks(2)
                .option("maxAttempts", "2")
                .<String>run(
                    (comm, rows) -> {
                      if (comm.attempt() == 0 && comm.rank() == 1) {
                        Sabotage.loseShuffleFiles();
                      }
                      comm.barrier();
                      return Probes.total(comm, rows) + " at attempt " + comm.attempt();
                    }))
        .containsOnly("4950 at attempt 1");
  }

  @Test
  void attemptsAreBounded() {
    assertThatThrownBy(
            () ->
                App.job(2)
                    .option("maxAttempts", "2")
                    .foreach(
                        (comm, rows) -> {
                          Sabotage.cutConnection(comm);
                          comm.barrier();
                        }))
        .isInstanceOf(RankLostException.class)
        .hasMessageContaining("attempt 2 of 2");
  }

  /** Rank 0 is the one that would write the report, and a lone rank has no peer to notice. */
  @ParameterizedTest
  @CsvSource({"2,1,false", "2,0,true", "1,0,false"})
  void aFrozenExecutorIsNamedAndTheNextJobDoesNotWaitForIt(int ranks, int victim, boolean inGraph) {
    String executor = App.job(ranks).run(Probes::executor).get(victim);
    ProcessHandle process = executorProcess(ranks, victim);
    start = System.nanoTime();
    try {
      assertThatThrownBy(
              () ->
                  App.job(ranks)
                      .option("timeout", "3s")
                      .foreach(
                          (comm, rows) -> {
                            DeviceBuffer data = comm.device().allocate(INT32, 1);
                            GroupedCalls sum = () -> comm.allReduce(data, SUM);
                            GroupedCalls step = inGraph ? comm.capture(sum)::launch : sum;
                            if (comm.rank() == victim) {
                              Sabotage.signalSelf("STOP");
                            }
                            step.make();
                            comm.barrier();
                          }))
          .isInstanceOf(LockstepTimeoutException.class)
          .hasMessageContainingAll("Rank " + victim + " (executor " + executor, "frozen");
      assertWithin(3 + 5);
      Duration noticed = elapsed();
      assertThat(App.job(1).run(Probes::executor)).doesNotContain(executor);
      assertThat(process.isAlive()).as("still there when the next job has ended").isTrue();
      start = System.nanoTime() - noticed.toNanos();
    } finally {
      process.destroyForcibly();
    }
  }

  @Test
  void anExecutorThatFrozeBeforeALoadIsNamed() throws Exception {
    String executor = App.job(2).run(Probes::executor).get(1);
    ProcessHandle process = executorProcess(2, 1);
    Sabotage.signal("STOP", process);
    start = System.nanoTime();
    try {
      assertThatThrownBy(() -> App.job(2).option("timeout", "3s").load(Residents::load))
          .isInstanceOf(LockstepTimeoutException.class)
          .hasMessageContainingAll("Executor " + executor + " (host", "frozen");
      assertWithin(3 + 5);
    } finally {
      process.destroyForcibly();
    }
  }

  @Test
  void cancellingFreesAllSlots() throws Exception {
    CompletableFuture<Void> job =
        CompletableFuture.runAsync(
            () -> {
              App.SPARK.setJobGroup("faults", "one rank sleeps, and one waits", false);
              App.job(2)
                  .foreach(
                      (comm, rows) -> {
                        Thread.sleep(comm.rank() * 60_000L);
                        comm.barrier();
                      });
            },
            body -> new Thread(body).start());
    Thread.sleep(1500);
    start = System.nanoTime();
    App.SPARK.cancelJobGroup("faults");
    assertThatThrownBy(job::join).hasMessageContaining("cancelled");
    int slots = App.SPARK.defaultParallelism();
    assertThat(Probes.<Integer>inOwnBarrierStage(App.numbers(slots, slots), Iterator::next))
        .hasSize(slots);
    assertWithin(5);
  }

  @Test
  void runningOutOfMemoryGivesTheSizesAndTheExecutorLives() {
    List<String> executors = App.job(2).run(Probes::executor);
    assertThatThrownBy(
            () ->
                App.job(2)
                    .option("maxDeviceMemory", "2048t")
                    .foreach(
                        (comm, rows) -> {
                          comm.device().allocate(INT8, (long) comm.rank() << 50).close();
                          comm.barrier();
                        }))
        .isInstanceOf(OutOfDeviceMemoryException.class)
        .hasMessageContainingAll("Rank 1", "allocate 1.0 PiB", "free of");
    assertThat(App.job(2).run(Probes::executor)).isEqualTo(executors);
  }

  private static void swapWithPeer(Communicator comm) {
    DeviceBuffer data = comm.device().allocate(INT32, 2);
    comm.group(
            () -> {
              comm.send(data.view(0, 1), 1 - comm.rank());
              comm.receive(data.view(1, 1), 1 - comm.rank());
            })
        .await();
  }

  /** Rank 1 stays busy after the calls. The next job needs both devices, so no abort may hang. */
  private void assertRankZeroTimesOutAndItsDeviceRecovers(String call, Ranks.Check calls) {
    List<String> executors = App.job(2).run(Probes::executor);
    assertThatThrownBy(
            () ->
                App.job(2)
                    .option("timeout", "2s")
                    .foreach(
                        (comm, rows) -> {
                          calls.call(comm);
                          while (comm.rank() == 1 && !TaskContext.get().isInterrupted()) {
                            Thread.sleep(10);
                          }
                        }))
        .isInstanceOf(LockstepTimeoutException.class)
        .hasMessageContainingAll("Rank 0", call);
    assertThat(App.job(2).option("timeout", "15s").run(Probes::executor))
        .containsExactlyInAnyOrderElementsOf(executors);
    assertWithin(20);
  }

  /** Adds up the rows five times. In the first attempt, one rank's executor dies at step 3. */
  private static RankFunction<Integer, String> countToFive(int victim) {
    return (comm, rows) -> {
      List<Integer> own = Probes.rows(comm, rows);
      long[] state = comm.checkpoint(long[].class).orElse(new long[2]);
      long resumedAt = state[0];
      while (state[0] < 5) {
        if (state[0] == 3 && comm.attempt() == 0 && comm.rank() == victim) {
          Sabotage.signalSelf("KILL");
        }
        state[1] += Probes.total(comm, own.iterator());
        state[0]++;
        comm.saveCheckpoint(state);
      }
      return "attempt %d of %d ranks from step %d: %d"
          .formatted(comm.attempt(), comm.size(), resumedAt, state[1]);
    };
  }

  /** Returns a process that this application's own cluster started. */
  private static ProcessHandle executorProcess(int ranks, int rank) {
    long pid = App.job(ranks).run((comm, rows) -> ProcessHandle.current().pid()).get(rank);
    return ProcessHandle.current()
        .descendants()
        .filter(child -> child.pid() == pid)
        .findAny()
        .orElseThrow();
  }

  private Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  private void assertWithin(int seconds) {
    assertThat(elapsed()).isLessThan(Duration.ofSeconds(seconds));
  }
}
