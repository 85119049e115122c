package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.rank.MemoryUse;
import dev.lockstep.internal.spark.ExecutorState;
import dev.lockstep.testing.CollectivesContract;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** An executor holds no more after many jobs than after a few. It reads /proc. */
@EnabledOnOs(OS.LINUX)
class EnduranceSuite {
  /** Spark's own pools and connections come and go. A leak would show once for each job. */
  private static final int SPARKS_OWN = 6;

  private record Holdings(
      List<String> ourThreads,
      long nativeThreads,
      long javaThreads,
      long descriptors,
      long pooledBytes,
      long freeGpuBytes)
      implements Serializable {}

  @Test
  void fiveHundredJobsLeaveWhatTenDid() {
    assertNoGrowth(10, 500, EnduranceSuite::job);
  }

  @Test
  void failedJobsLeaveNothing() {
    assertNoGrowth(
        2,
        12,
        () -> {
          assertThatThrownBy(
                  () ->
                      App.job(App.defaultRanks())
                          .foreach(
                              (comm, rows) -> {
                                comm.allReduce(comm.device().allocate(INT8, 1 << 20), SUM);
                                throw new IOException("the disk is full");
                              }))
              .hasMessageContaining("the disk is full");
          job();
        });
  }

  private static void assertNoGrowth(int few, int many, Runnable job) {
    IntStream.range(0, few).forEach(i -> job.run());
    List<Holdings> before = measure();
    IntStream.range(few, many).forEach(i -> job.run());
    List<Holdings> after = measure();
    System.out.printf(
        "FIGURE after %d jobs %s%nFIGURE after %d jobs %s%n", few, before, many, after);
    for (int rank = 0; rank < before.size(); rank++) {
      Holdings was = before.get(rank);
      assertThat(after.get(rank).ourThreads).isEqualTo(was.ourThreads);
      assertThat(after.get(rank).nativeThreads).isLessThanOrEqualTo(was.nativeThreads);
      assertThat(after.get(rank).pooledBytes).isLessThanOrEqualTo(was.pooledBytes);
      assertThat(after.get(rank).freeGpuBytes).isGreaterThanOrEqualTo(was.freeGpuBytes);
      assertThat(after.get(rank).javaThreads).isLessThanOrEqualTo(was.javaThreads + SPARKS_OWN);
      assertThat(after.get(rank).descriptors).isLessThanOrEqualTo(was.descriptors + SPARKS_OWN);
    }
  }

  private static void job() {
    App.job(App.defaultRanks())
        .foreach((comm, rows) -> CollectivesContract.checkAllReduce(comm, INT64, SUM, 1000, 0));
  }

  private static List<Holdings> measure() {
    return App.job(App.defaultRanks())
        .run(
            (comm, rows) -> {
              Thread.sleep(500); // For threads that are ending.
              List<String> threads =
                  Thread.getAllStackTraces().keySet().stream()
                      .map(Thread::getName)
                      .sorted()
                      .toList();
              List<MemoryUse> devices = ExecutorState.slots().memoryUse();
              return new Holdings(
                  threads.stream().filter(name -> name.startsWith("lockstep-")).toList(),
                  count("/proc/self/task") - threads.size(),
                  // Spark starts up to 100 of these whenever the driver collects garbage.
                  threads.stream().filter(name -> !name.startsWith("block-manager-")).count(),
                  count("/proc/self/fd"),
                  devices.stream().mapToLong(MemoryUse::reserved).sum(),
                  comm.device().backend().equals("cpu") ? 0 : devices.get(0).free());
            });
  }

  private static long count(String folder) {
    return new File(folder).list().length;
  }
}
