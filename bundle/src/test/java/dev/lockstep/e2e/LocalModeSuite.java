package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** What only a driver that is its own executor, with four task slots, can do. */
class LocalModeSuite {
  @Test
  void aRankCanStartAJobOnTheSlotsThatAreFree() {
    assertThat(
            App.job(2)
                .<Long>run(
                    (comm, rows) -> {
                      if (comm.rank() == 1) {
                        return 0L;
                      }
                      Thread.sleep(
                          200); // So that rank 1 has left its device, but is still waited for.
                      return App.job(3).option("timeout", "20s").run(Probes::total).get(0);
                    }))
        .containsExactly(3L, 0L);
  }

  @Test
  void aRanksJobThatNeedsTheRanksOwnSlotIsRefused() {
    assertThatThrownBy(() -> App.job(1).run((comm, rows) -> App.job(4).run(Probes::total)))
        .hasMessageContainingAll("4 rank(s) was started inside a rank", "1 of the 4 task slots");
  }

  @Test
  void ncclOnAHostWithoutAGpuSaysSo() {
    assumeTrue(Backends.named("nccl").localGpus(Options.DEFAULTS) == 0, "This host has a GPU.");
    assertThatThrownBy(() -> App.job(2).option("backend", "nccl").run(Probes::total))
        .hasMessageContainingAll("this host has no GPU", "spark.lockstep.backend=cpu");
  }

  @Test
  void estimatorsWarnOnceOfAMissingGpuThatNoOneRuledOut() {
    assumeTrue(Backends.named("nccl").localGpus(Options.DEFAULTS) == 0, "This host has a GPU.");
    Dataset<Row> data = Frames.of(RandomRows.of(1, 20, 2, 0, RandomRows.Form.DENSE), 1);
    try (Log log = new Log()) {
      new LinearRegression().setOption("backend", "cpu").fit(data);
      assertThat(log.linesWith("run on CPUs")).isEmpty();
      for (int fit = 0; fit < 2; fit++) {
        new LinearRegression().setOption("backend", "auto").fit(data);
      }
      assertThat(log.linesWith("run on CPUs")).hasSize(1);
    }
  }

  @Test
  void sparksListOfJobsNamesAFitsEstimatorAndLine() {
    Dataset<Row> data = Frames.of(RandomRows.of(1, 20, 2, 2, RandomRows.Form.DENSE), 1);
    try (StartedJobs jobs = new StartedJobs()) {
      new LogisticRegression("logreg_1a2b").fit(data);
      assertThat(jobs.labels())
          .map(label -> label.replaceFirst(":\\d+$", ""))
          .containsExactly(
              "logreg_1a2b: load, fit at LocalModeSuite.java",
              "logreg_1a2b: fit, fit at LocalModeSuite.java");
    }
  }
}
