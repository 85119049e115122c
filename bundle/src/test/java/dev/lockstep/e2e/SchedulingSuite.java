package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.testing.Eventually;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Jobs among other jobs, on two executors of two cores. */
class SchedulingSuite {
  private static final String GROUP = "scheduling";

  /** Spark's status tracker lags by up to a heartbeat. */
  private static final AtomicInteger RUNNING = new AtomicInteger();

  @BeforeAll
  static void countRunningTasks() throws TimeoutException {
    App.SPARK.sc().listenerBus().waitUntilEmpty();
    Set<Long> tasks = new HashSet<>();
    App.SPARK
        .sc()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskStart(SparkListenerTaskStart event) {
                tasks.add(event.taskInfo().taskId());
                RUNNING.set(tasks.size());
              }

              @Override
              public void onTaskEnd(SparkListenerTaskEnd event) {
                tasks.remove(event.taskInfo().taskId());
                RUNNING.set(tasks.size());
              }
            });
  }

  @AfterEach
  void freeTheCluster() {
    App.SPARK.cancelJobGroup(GROUP);
    awaitRunningTasks(0);
  }

  @Test
  void ranksKeepTheirExecutorsFromJobToJob() {
    for (int job = 0; job < 10; job++) {
      assertThat(App.job(2).run(Probes::executor)).containsExactly("0", "1");
    }
  }

  @Test
  void aBusyExecutorIsWaitedFor() throws Exception {
    occupyExecutorZero();
    CompletableFuture<List<String>> job =
        CompletableFuture.supplyAsync(
            () -> App.job(2).run(Probes::executor), SchedulingSuite::onNewThread);
    Thread.sleep(3000); // Well past the locality wait, after which Spark uses the other executor.
    assertThat(job).isNotDone();
    App.SPARK.cancelJobGroup(GROUP);
    assertThat(job.get()).containsExactly("0", "1");
  }

  @Test
  void theWaitForBusyExecutorsHasADeadline() {
    occupyExecutorZero();
    for (int ranks : new int[] {2, 4}) {
      assertThatThrownBy(() -> App.job(ranks).option("queueTimeout", "1s").run(Probes::total))
          .isInstanceOf(LockstepTimeoutException.class)
          .hasMessageContaining("spark.lockstep.queueTimeout");
    }
  }

  @Test
  void theWaitOfALoadHasADeadlineToo() {
    occupyExecutorZero();
    assertThatThrownBy(() -> App.job(2).option("queueTimeout", "1s").load(Residents::load))
        .isInstanceOf(LockstepTimeoutException.class)
        .hasMessageContaining("spark.lockstep.queueTimeout");
  }

  @Test
  void cancellingAGroupEndsItsJobThatIsQueuedAndNoOther() throws Exception {
    inGroup(GROUP, () -> App.job(4).foreach((comm, rows) -> Thread.sleep(120_000)));
    awaitRunningTasks(4);
    CompletableFuture<Void> cancelled;
    CompletableFuture<Void> other;
    try (StartedJobs jobs = new StartedJobs()) {
      cancelled = inGroup("cancelled", () -> App.job(1).run(Probes::total));
      other = inGroup("other", () -> App.job(1).run(Probes::total));
      Eventually.holds(
          () -> assertThat(jobs.labels()).hasSize(2).allMatch(label -> label.contains("queued")));
    }
    App.SPARK.cancelJobGroup("cancelled");
    assertThatThrownBy(() -> cancelled.get(10, TimeUnit.SECONDS))
        .hasCauseExactlyInstanceOf(LockstepException.class)
        .hasMessageContaining("cancelled");
    assertThat(other).isNotDone();
    App.SPARK.cancelJobGroup(GROUP);
    other.get();
    Eventually.holds(() -> assertThat(App.SPARK.statusTracker().getActiveJobIds()).isEmpty());
  }

  @Test
  void aJobDoesNotWaitForAnotherJobsSlowestRank() {
    CompletableFuture<Void> slow =
        inGroup(
            GROUP,
            () ->
                App.job(4).foreach((comm, rows) -> Thread.sleep(comm.rank() == 3 ? 120_000 : 500)));
    awaitRunningTasks(4);
    assertThat(App.job(3).option("queueTimeout", "20s").run(Probes::total)).containsOnly(3L);
    assertThat(slow).isNotDone();
  }

  @Test
  void anInterruptAsALoadStartsCancelsItAndStaysSet() {
    JavaRDD<Integer> cached = App.numbers(4, 4).cache();
    assertThat(cached.count()).isEqualTo(4);
    for (Runnable call :
        List.<Runnable>of(
            () -> Lockstep.on(cached).load(Residents::load),
            () -> App.job(1).load(Residents::load),
            () -> Lockstep.on(cached).run(Probes::total))) {
      Thread.currentThread().interrupt();
      Throwable thrown = catchThrowable(call::run);
      assertThat(Thread.interrupted()).isTrue();
      assertThat(thrown)
          .isExactlyInstanceOf(LockstepException.class)
          .hasMessageContaining("interrupted");
    }
    cached.unpersist();
  }

  @Test
  void timeSpentRunningIsNotTimeInTheQueue() {
    assertThat(
            App.job(2)
                .option("queueTimeout", "1s")
                .<Long>run(
                    (comm, rows) -> {
                      Thread.sleep(2500);
                      return Probes.total(comm, rows);
                    }))
        .containsOnly(1L);
  }

  @Test
  void cancellingEndsRanksThatWaitAndFreesTheirSlots() {
    CompletableFuture<Void> job =
        CompletableFuture.runAsync(
            () -> {
              App.SPARK.setJobGroup(GROUP, "ranks that wait", false);
              App.job(2)
                  .option("timeout", "1h")
                  .foreach(
                      (comm, rows) -> {
                        while (comm.rank() == 0) {
                          comm.device()
                              .allocate(INT8, 0)
                              .close(); // Throws once rank 1 has been killed.
                          Thread.sleep(10);
                        }
                        comm.barrier();
                      });
            },
            SchedulingSuite::onNewThread);
    awaitRunningTasks(2);
    App.SPARK.cancelJobGroup(GROUP);
    assertThatThrownBy(job::join)
        .hasCauseInstanceOf(LockstepException.class)
        .hasMessageContaining("cancelled");
    assertThat(App.job(4).option("queueTimeout", "30s").run(Probes::total)).containsOnly(6L);
  }

  @Test
  void jobsFromSeveralThreadsAllGetTheirOwnSums() {
    List<CompletableFuture<Void>> jobs =
        IntStream.range(2, 14)
            .mapToObj(
                count ->
                    CompletableFuture.runAsync(
                        () ->
                            assertThat(
                                    Lockstep.on(App.numbers(count, 2 + count % 2))
                                        .ranks(2 + count % 2)
                                        .run(Probes::total))
                                .containsOnly(count * (count - 1L) / 2),
                        SchedulingSuite::onNewThread))
            .toList();
    jobs.forEach(CompletableFuture::join);
  }

  private static void occupyExecutorZero() {
    onNewThread(
        () -> {
          App.SPARK.setJobGroup(GROUP, "a busy executor", true);
          App.numbers(4, 4)
              .foreachAsync(
                  row -> Thread.sleep(SparkEnv.get().executorId().equals("0") ? 120_000 : 500));
        });
    awaitRunningTasks(4);
    awaitRunningTasks(2);
  }

  private static void awaitRunningTasks(int count) {
    Eventually.holds(() -> assertThat(RUNNING).hasValue(count));
  }

  private static CompletableFuture<Void> inGroup(String group, Runnable job) {
    return CompletableFuture.runAsync(
        () -> {
          App.SPARK.setJobGroup(group, "a test", true);
          job.run();
        },
        SchedulingSuite::onNewThread);
  }

  private static void onNewThread(Runnable body) {
    new Thread(body).start();
  }
}
