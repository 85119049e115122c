package dev.lockstep.e2e;

import static dev.lockstep.e2e.CpuClusterIT.CLUSTER;
import static dev.lockstep.e2e.CpuClusterIT.onCpus;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** The clusters whose suites check deadlines, and so have the machine to themselves. */
@Isolated
@Execution(ExecutionMode.SAME_THREAD)
@Tag(Submission.FULL)
class DeadlinesIT {

  @Test
  void spark35WithThePluginAndKryo() throws Exception {
    onCpus("3.5", CLUSTER, 2)
        .withPlugin()
        .withScalaSuite()
        .conf("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .withUi()
        .run(
            MonitoringSuite.class,
            JobSuite.class,
            DatasetSuite.class,
            SchedulingSuite.class,
            ResidentSuite.class)
        .assertExecutorsReleased(2);
  }

  @Test
  void faultsOnSpark4WithThePlugin() throws Exception {
    Submission done =
        onCpus("4", CLUSTER, 2)
            .withPlugin()
            .withUi()
            .run(
                MonitoringSuite.class,
                SchedulingSuite.class,
                FaultSuite.class,
                RandomFaultSuite.class);
    assertThat(String.join("", done.executorLogs()))
        .as("a secret in Base64")
        .doesNotContainPattern("[A-Za-z0-9+/]{43}=");
  }

  @Test
  void faultsOnSpark35WithoutThePlugin() throws Exception {
    onCpus("3.5", CLUSTER, 2)
        .withMethods(
            FaultSuite.class,
            "aTasksExceptionIsTheCauseAndIsNotRetried",
            "aDisagreementEndsTheJobWhileTheTasksAreBusyElsewhere",
            "theRetryWaitsForAsManyRanksAndResumesFromTheCheckpoint",
            "lostShuffleOutputIsComputedAgain",
            "cancellingFreesAllSlots")
        .run(OutputFaultSuite.class);
  }
}
