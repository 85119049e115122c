package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.testing.Eventually;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ExecutorResourceRequests;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Up to two executors of two cores, which Spark removes when idle. */
class DynamicAllocationSuite {
  @Test
  void aRunGetsItsExecutorsFromNoneAndIsARealBarrierStage() {
    assertThat(App.FIRST_JOB).as("a job with no options, as the application started").hasSize(1);
    awaitNoExecutors();
    List<String> first = App.job(1).run(Probes::executor);
    assertThat(App.job(2).run(Probes::executor))
        .as("the executors, of which the first has idled while the second started")
        .hasSize(2)
        .doesNotHaveDuplicates()
        .containsAll(first);
    assertThat(
            App.job(2)
                .<Boolean>run((comm, rows) -> TaskContext.get() instanceof BarrierTaskContext))
        .containsOnly(true);
    assertThat(Lockstep.on(App.numbers(100, 7)).ranks(4).run(Probes::total))
        .containsOnly(4950L)
        .hasSize(4);
    assertThatThrownBy(() -> App.job(5).run(Probes::total))
        .hasMessageContainingAll("5 rank(s)", "4 task slots");
  }

  @Test
  void anExecutorStaysWhileItHoldsResidentData() throws InterruptedException {
    try (ResidentData data = App.job(1).load(Residents::load)) {
      List<String> executor = data.run((comm, shard) -> SparkEnv.get().executorId());
      Thread.sleep(4000); // Longer than an executor may idle.
      assertThat(data.<String>run((comm, shard) -> SparkEnv.get().executorId()))
          .isEqualTo(executor);
    }
    awaitNoExecutors();
  }

  @Test
  void anExecutorStaysWhileItHoldsTheRowsOfADataFrame() throws InterruptedException {
    AtomicReference<Dataset<Row>> rows =
        new AtomicReference<>(
            Lockstep.on(App.numbers(100, 2)).ranks(2).toDataset(Outputs.SCHEMA, Outputs::stamped));
    Thread.sleep(5000); // Longer than an executor may idle.

    Outputs.assertWhole(rows.get(), 100);
    rows.set(null);
    Eventually.holds(
        () -> {
          System.gc();
          assertThat(Outputs.storedBlocks()).isZero();
        });
    awaitNoExecutors();
  }

  @Test
  void aDataFrameInTheCheckpointDirectoryNeedsNoExecutor(@TempDir Path folder) {
    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      Dataset<Row> rows;
      try (ResidentData data =
          Lockstep.on(Frames.SQL.range(100).selectExpr("int(id) as id"))
              .ranks(2)
              .loadColumns("id")) {
        rows =
            data.toDataset(
                Outputs.SCHEMA,
                (comm, shard) -> Outputs.stamped(comm, Residents.rows(comm, shard).iterator()));
      }
      awaitNoExecutors();

      Outputs.assertWhole(rows, 100);
      assertThat(CheckpointDirectory.entries(directory.path())).contains("part-0", "part-1");
    }
  }

  @Test
  void theLazyFormIsRefusedWithTheFix() {
    assertThatThrownBy(() -> App.job(2).mapPartitions((comm, rows) -> rows))
        .hasMessageContainingAll("run()", "spark.dynamicAllocation.enabled=false");
  }

  private static void awaitNoExecutors() {
    Eventually.holds(
        () ->
            assertThat(App.SPARK.sc().statusTracker().getExecutorInfos())
                .as("the driver alone")
                .hasSize(1));
  }

  /** The default executors have no GPU, and those of the profile have one. */
  @Test
  void theRanksTakeTheGpusOfTheInputsResourceProfile() {
    ResourceProfile profile =
        new ResourceProfileBuilder()
            .require(
                new ExecutorResourceRequests().cores(2).memory("1g").resource("gpu", 1, "", ""))
            .require(new TaskResourceRequests().cpus(1).resource("gpu", 1))
            .build();
    LockstepJob<Integer> job = Lockstep.on(App.numbers(6, 3).withResources(profile)).ranks(1);
    if (Backends.named("nccl").localGpus(Options.DEFAULTS) == 0) {
      assertThatThrownBy(() -> job.option("backend", "auto").run(Probes::total))
          .as("it must not run on the CPU")
          .hasMessageContainingAll("lacks", "Searched: ");
    }
    LockstepJob<Integer> pretending = job.option("backend", PretendGpuBackend.NAME);
    assertThat(pretending.run((comm, rows) -> comm.device().name()).get(0)).endsWith(":17");
    try (ResidentData data = pretending.load(Residents::load)) {
      assertThat(data.run((comm, shard) -> comm.device().name()).get(0)).endsWith(":17");
      Residents.assertEachOnce(data.run(Residents::rows), 6);
    }
  }

  @Test
  void aProfileOfTaskResourcesAloneHasItsOwnExecutorsToo() {
    ResourceProfile profile =
        new ResourceProfileBuilder().require(new TaskResourceRequests().cpus(2)).build();
    try (ResidentData data =
        Lockstep.on(App.numbers(6, 3).withResources(profile))
            .ranks(1)
            .option("queueTimeout", "20s")
            .load(Residents::load)) {
      Residents.assertEachOnce(data.run(Residents::rows), 6);
    }
  }
}
