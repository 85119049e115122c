package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** Real NCCL. Nothing here skips: on a host without a GPU, every test fails. */
@Tag("gpu")
@Isolated
@Execution(ExecutionMode.SAME_THREAD)
class GpuClusterIT {
  @Test
  void oneExecutorWithAGpuFromSpark() throws Exception {
    cluster("local-cluster[1,2,2048]", 1)
        .withPlugin()
        .assignGpus("0.5", "0")
        .withUi()
        .run(
            MonitoringSuite.class,
            ContractSuite.class,
            NcclSuite.class,
            CudaSuite.class,
            MatrixSuite.class,
            TaskDeviceSuite.class,
            EnduranceSuite.class)
        .assertExecutorsReleased(1);
  }

  @Test
  void twoExecutors() throws Exception {
    sharing()
        .withUi()
        .run(
            MonitoringSuite.class,
            ContractSuite.class,
            NcclSuite.class,
            CudaSuite.class,
            MatrixSuite.class,
            TaskDeviceSuite.class,
            EnduranceSuite.class)
        .assertExecutorsReleased(2);
  }

  @Test
  void fourExecutorsWithoutThePlugin() throws Exception {
    cluster("local-cluster[4,1,2048]", 4)
        .conf("spark.lockstep.shareGpus", "true")
        .run(ContractSuite.class, NcclSuite.class)
        .assertExecutorsReleased(4);
  }

  @Test
  void estimatorsOnOneRank() throws Exception {
    cluster("local-cluster[1,4,2048]", 1)
        .withPlugin()
        .assignGpus("1", "0")
        .run(
            ResidentSuite.class,
            ColumnsSuite.class,
            MinibatchSuite.class,
            OutputSuite.class,
            ArithmeticSuite.class,
            Float32Suite.class,
            ReferenceSuite.class,
            StockComparisonSuite.class,
            AwkwardInputSuite.class,
            SeedingSuite.class,
            TreeSuite.class,
            GlmSuite.class,
            MixtureSuite.class,
            AlsSuite.class,
            EstimatorApiSuite.class);
  }

  @Test
  void fromFilesToTheMetric() throws Exception {
    Submission done =
        cluster("local-cluster[1,4,2048]", 1)
            .withPlugin()
            .assignGpus("0.25", "0")
            .run(
                ScoringSuite.class,
                EvaluatorSuite.class,
                FeatureInputSuite.class,
                ValidatorSuite.class);
    assertThat(String.join("", done.executorLogs()))
        .doesNotContain("leaked", "scores rows on the CPU");
  }

  @Test
  void estimatorsOnTwoRanks() throws Exception {
    sharing()
        .run(
            ResidentSuite.class,
            ColumnsSuite.class,
            MinibatchSuite.class,
            OutputSuite.class,
            ReferenceSuite.class,
            StockComparisonSuite.class,
            AwkwardInputSuite.class,
            SeedingSuite.class,
            TreeSuite.class,
            GlmSuite.class,
            MixtureSuite.class,
            AlsSuite.class,
            ResidentFaultSuite.class);
  }

  @Test
  void faultTable() throws Exception {
    sharing().run(FaultSuite.class);
  }

  /** Each fault costs a new communicator, so four clusters share them out. */
  @Test
  void randomFaults() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Callable<Submission>> shards = new ArrayList<>();
    for (int shard = 0; shard < 4; shard++) {
      Submission submission = sharing().conf(RandomFaultSuite.SHARD, shard + "/4");
      shards.add(() -> submission.run(RandomFaultSuite.class));
    }
    try {
      for (Future<Submission> shard : threads.invokeAll(shards)) {
        shard.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  private static Submission sharing() throws IOException {
    return cluster("local-cluster[2,1,2048]", 2)
        .withPlugin()
        .conf("spark.lockstep.shareGpus", "true");
  }

  private static Submission cluster(String master, int ranks) throws IOException {
    String home = System.getenv("SPARK_HOME");
    return new Submission(
            "gpu-" + ranks, home == null ? Submission.spark("4") : Path.of(home), master)
        .expect("nccl", ranks);
  }
}
