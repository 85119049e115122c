package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.ObjectContract;
import java.io.IOException;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Real executor JVMs on each supported Spark. Suites share a cluster, since one takes 15 s to
 * start.
 */
@Order(2) // Early, since it has the longest test.
class CpuClusterIT {
  static final String CLUSTER = "local-cluster[2,2,1024]";

  @Test
  void spark4WithThePlugin() throws Exception {
    Submission done =
        onCpus("4", CLUSTER, 2)
            .withPlugin()
            .withScalaSuite()
            .withFullSuites(MatrixSuite.class)
            .run(
                ContractSuite.class,
                JobSuite.class,
                DatasetSuite.class,
                ResidentSuite.class,
                ColumnsSuite.class,
                MinibatchSuite.class,
                OutputSuite.class,
                TaskDeviceSuite.class,
                EnduranceSuite.class);
    done.assertExecutorsReleased(2);
    assertThat(String.join("", done.executorLogs()))
        .contains("leaked 1 buffer(s) of 7.8 KiB in all");
  }

  /** The suites that {@link #inOneProcess} runs on Spark 3.5, and the long comparisons. */
  @Test
  @Tag(Submission.FULL)
  void estimatorsOnSpark4() throws Exception {
    onCpus("4", CLUSTER, 2)
        .withPlugin()
        .run(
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
            EstimatorApiSuite.class,
            SavedEstimatorsSuite.class,
            ResidentFaultSuite.class);
  }

  @Test
  @Tag(Submission.FULL)
  void fromFilesToTheMetric() throws Exception {
    onCpus("4", CLUSTER, 2)
        .withPlugin()
        .run(
            FeatureInputSuite.class,
            ScoringSuite.class,
            EvaluatorSuite.class,
            ValidatorSuite.class);
  }

  /** Plans differ between the versions. Python's tests have the evaluators on this one. */
  @Test
  @Tag(Submission.FULL)
  void plansOnSpark35() throws Exception {
    onCpus("3.5", "local[3]", 1)
        .withMethods(
            TreeSuite.class,
            "aForestOfRealsIsMllibs",
            "modelsGiveSparksColumnsAndSaveAsSparks(java.nio.file.Path)")
        .withMethods(
            ValidatorSuite.class,
            "aGridOverAnEarlierStageAndAThreshold",
            "aWrongFoldIsNamedAndAFailedFitLeavesNothing",
            "aSavedValidatorLoadsAndIsCopiedForPlainSpark")
        .withMethods(
            AlsSuite.class,
            "ranksWithoutRowsGiveMllibsFactors",
            "aModelGivesSparksRowsAndSavesAsSparks(java.nio.file.Path)")
        .withMethods(GlmSuite.class, "columnsThatAreConstantRepeatedOrMissingGiveMllibsModel")
        .withMethods(
            MixtureSuite.class, "sparseRowsAndAConstantFeatureGiveMllibsMixtureWithItsDefaultSeed")
        .withMethods(EvaluatorSuite.class, "aSummarysMetricsAreThoseOfSparksOnTheSamePredictions")
        .run(FeatureInputSuite.class, ScoringSuite.class);
  }

  @Test
  @Tag(Submission.FULL)
  void withoutThePlugin() throws Exception {
    onCpus("4", CLUSTER, 2)
        .conf("spark.locality.wait", "0")
        .conf("spark.excludeOnFailure.enabled", "true")
        .conf("spark.excludeOnFailure.stage.maxFailedExecutorsPerNode", "9")
        .conf("spark.excludeOnFailure.task.maxTaskAttemptsPerNode", "3")
        .conf("spark.excludeOnFailure.application.maxFailedTasksPerExecutor", "99")
        .run(JobSuite.class, MisplacedLoadSuite.class)
        .assertExecutorsReleased(2);
  }

  @Test
  void inOneProcess() throws Exception {
    Submission done =
        onCpus("3.5", "local[4]", 1)
            .withPlugin()
            .conf("spark.kryo.registrationRequired", "true")
            .run(
                StockComparisonSuite.class,
                EstimatorApiSuite.class,
                SavedEstimatorsSuite.class,
                LocalModeSuite.class);
    assertThat(done.driverLog().lines().filter(line -> line.contains("first job")))
        .singleElement()
        .asString()
        .endsWith("on the cpu backend, with 1 rank(s) on 1 executor(s).");
  }

  /** It is apart from the estimators, since a registered record breaks MLlib's own use of Kryo. */
  @Test
  @Tag(Submission.FULL)
  void theApiOnSpark35() throws Exception {
    onCpus("3.5", "local[4]", 1)
        .withPlugin()
        .conf("spark.kryo.registrationRequired", "true")
        .conf("spark.kryo.classesToRegister", ObjectContract.Stats.class.getName())
        .run(
            ContractSuite.class,
            JobSuite.class,
            MatrixSuite.class,
            ColumnsSuite.class,
            OutputSuite.class);
  }

  @ParameterizedTest
  @CsvSource({"3.5,0.25", "4,0.25", "4,1"})
  @Tag(Submission.FULL)
  void executorsWithTwoGpus(String spark, String perTask) throws Exception {
    new Submission("two-gpus", Submission.spark(spark), "local-cluster[2,4,1024]")
        .withPlugin()
        .assignGpus(perTask, "17", "19")
        .conf("spark.lockstep.backend", PretendGpuBackend.NAME)
        .expect(PretendGpuBackend.NAME, 4)
        .run(GpuPlacementSuite.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.5", "4"})
  @Tag(Submission.FULL)
  void underDynamicAllocation(String spark) throws Exception {
    onCpus(spark, CLUSTER, 1)
        .withPlugin()
        .offerGpus("17")
        .conf("spark.dynamicAllocation.enabled", "true")
        .conf("spark.dynamicAllocation.shuffleTracking.enabled", "true")
        .conf("spark.dynamicAllocation.shuffleTracking.timeout", "1s")
        .conf("spark.dynamicAllocation.executorIdleTimeout", "3s")
        .conf("spark.dynamicAllocation.maxExecutors", "2")
        .run(DynamicAllocationSuite.class);
  }

  static Submission onCpus(String spark, String master, int executors) throws IOException {
    return new Submission("cpu-" + spark, Submission.spark(spark), master)
        .conf("spark.lockstep.backend", "cpu")
        .expect("cpu", executors);
  }
}
