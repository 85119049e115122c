package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.RankLostException;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.ml.LinearRegression;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.sql.Row;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Resident data while executors die. */
@EnabledOnOs(OS.LINUX)
@Tag(Submission.FULL)
class ResidentFaultSuite {
  @Test
  void whatAKilledExecutorHeldIsLoadedAgainAndNoMore() {
    LongAccumulator loads = App.SPARK.sc().longAccumulator();
    BlockLoader<Integer> counted =
        (rows, sink) -> {
          loads.add(1);
          Residents.load(rows, sink);
        };
    try (ResidentData data = Lockstep.on(App.numbers(60, 6)).ranks(2).load(counted)) {
      List<List<Integer>> before = data.run(Residents::rows);
      List<List<Integer>> after =
          data.run(
              (comm, shard) -> {
                if (comm.attempt() == 0 && comm.rank() == 0) {
                  Sabotage.signalSelf("KILL");
                }
                comm.barrier();
                return Residents.rows(comm, shard);
              });
      assertThat(after).isEqualTo(before);
      assertThat(loads.value()).isEqualTo(6 + 3);
    }
    Residents.assertNone();
  }

  @Test
  void aLoaderThatKillsItsExecutorIsNotTriedForEver() {
    assertThatThrownBy(
            () ->
                App.job(1)
                    .option("maxAttempts", "1")
                    .load(
                        (rows, sink) -> {
                          if (TaskContext.get().attemptNumber() == 0) {
                            Sabotage.signalSelf("KILL");
                          }
                        }))
        .isInstanceOf(RankLostException.class)
        .hasMessageContainingAll("while data was loading", "attempt 1 of 1");
  }

  @Test
  void aFitGoesOnWhenAnExecutorDiesWhileItLoads(@TempDir Path folder) {
    List<Row> rows = RandomRows.of(0, 200, 5, 0, RandomRows.Form.DENSE);
    String marker = folder.resolve("killed").toString();
    JavaRDD<Row> fatal =
        App.SPARK
            .parallelize(rows, 8)
            .map(
                row -> {
                  if (TaskContext.getPartitionId() == 7 && new File(marker).createNewFile()) {
                    Sabotage.signalSelf("KILL");
                  }
                  return row;
                });
    LinearRegression ours = new LinearRegression().setRanks(2);
    LinearRegressionModel model = ours.fit(Frames.SQL.createDataFrame(fatal, Frames.SCHEMA));
    assertThat(new File(marker)).exists();
    assertThat(model.summary().numInstances()).isEqualTo(200);
    Stock.assertClose(
        model.coefficients().toArray(),
        ours.fit(Frames.of(rows, 8)).coefficients().toArray(),
        1e-12);
    Residents.assertNone();
  }

  @Test
  void aPartitionThatWasSpreadIsSpreadAgainAfterALoss() {
    try (ResidentData data = Lockstep.on(App.numbers(60, 1)).ranks(2).load(Residents::load)) {
      List<List<Integer>> after =
          data.run(
              (comm, shard) -> {
                if (comm.attempt() == 0 && comm.rank() == 1) {
                  Sabotage.signalSelf("KILL");
                }
                comm.barrier();
                return Residents.rows(comm, shard);
              });
      Residents.assertEachOnce(after, 60);
      assertThat(after).allSatisfy(rows -> assertThat(rows).hasSize(30));
    }
    Residents.assertNone();
  }

  @Test
  void aRanksFatalErrorLeavesItsPeersExecutorAndDataAlone() {
    try (ResidentData data = App.job(2).load(Residents::load)) {
      String healthy = data.run((comm, shard) -> SparkEnv.get().executorId()).get(0);
      assertThatThrownBy(
              () ->
                  data.run(
                      (comm, shard) -> {
                        shard.forEachBlock(block -> block.buffer(0).copyFrom(new int[] {7}));
                        comm.barrier();
                        if (comm.rank() == 1) {
                          return new long[1 << 29];
                        }
                        comm.barrier();
                        return new long[0];
                      }))
          .hasMessageStartingWith("Rank 1")
          .hasCauseExactlyInstanceOf(OutOfMemoryError.class);
      assertThat(
              data.run((comm, shard) -> SparkEnv.get().executorId() + Residents.rows(comm, shard))
                  .get(0))
          .isEqualTo(healthy + "[7]");
    }
    Residents.assertNone();
  }
}
