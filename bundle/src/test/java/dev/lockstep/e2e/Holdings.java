package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Communicator;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.spark.task.ExecutorState;
import dev.lockstep.testing.CollectivesContract;
import java.io.File;
import java.io.Serializable;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** What an executor holds at one moment. It reads /proc. */
@SuppressWarnings("serial") // Its lambda uses its own members.
record Holdings(
    List<String> ourThreads,
    long nativeThreads,
    long javaThreads,
    long descriptors,
    long bufferBytes,
    long pooledBytes,
    long freeGpuBytes)
    implements Serializable {
  /** Spark's own pools and connections come and go. A leak would show once for each job. */
  private static final int SPARKS_OWN = 6;

  /** Runs numbered jobs, and compares after a few and after all. */
  static void assertNoGrowth(int few, int many, boolean aloneOnGpu, IntConsumer job) {
    IntStream.range(0, few).forEach(job);
    List<Holdings> before = measure();
    IntStream.range(few, many).forEach(job);
    List<Holdings> after = measure();
    System.out.printf(
        "FIGURE after %d jobs %s%nFIGURE after %d jobs %s%n", few, before, many, after);
    for (int rank = 0; rank < before.size(); rank++) {
      Holdings was = before.get(rank);
      Holdings is = after.get(rank);
      assertThat(is.ourThreads).isEqualTo(was.ourThreads);
      assertThat(is.nativeThreads).isLessThanOrEqualTo(was.nativeThreads);
      assertThat(is.bufferBytes).isZero();
      assertThat(is.pooledBytes).isLessThanOrEqualTo(was.pooledBytes);
      assertThat(is.freeGpuBytes).isGreaterThanOrEqualTo(aloneOnGpu ? was.freeGpuBytes : 0);
      assertThat(is.javaThreads).isLessThanOrEqualTo(was.javaThreads + SPARKS_OWN);
      assertThat(is.descriptors).isLessThanOrEqualTo(was.descriptors + SPARKS_OWN);
    }
  }

  private static List<Holdings> measure() {
    return App.job(App.defaultRanks()).run((comm, rows) -> here(comm));
  }

  private static Holdings here(Communicator comm) throws InterruptedException {
    // The same connections each time, whatever the last jobs were.
    CollectivesContract.checkAllReduce(comm, INT64, SUM, 1000, 0);
    Thread.sleep(500); // For threads that are ending.
    List<String> threads =
        Thread.getAllStackTraces().keySet().stream().map(Thread::getName).sorted().toList();
    List<MemoryUse> devices = ExecutorState.runtime().devices().memoryUse();
    return new Holdings(
        threads.stream().filter(name -> name.startsWith("lockstep-")).toList(),
        count("/proc/self/task") - threads.size(),
        // Spark starts up to 100 of these whenever the driver collects garbage.
        threads.stream().filter(name -> !name.startsWith("block-manager-")).count(),
        count("/proc/self/fd"),
        devices.stream().mapToLong(MemoryUse::allocated).sum(),
        devices.stream().mapToLong(MemoryUse::reserved).sum(),
        comm.device().backend().equals("cpu") ? 0 : devices.get(0).free());
  }

  private static long count(String folder) {
    return new File(folder).list().length;
  }
}
