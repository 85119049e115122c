package dev.lockstep.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.codahale.metrics.MetricRegistry;
import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.metrics.Totals;
import dev.lockstep.internal.spark.job.JobObserver;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HistoryTest {
  private static final String MARKUP = "<img src=\"x\" onerror=\"alert(1)\">";

  private final History history = new History();
  private final MetricRegistry registry = new MetricRegistry();
  private final Metrics metrics = new Metrics(history, registry);

  @Test
  void itForgetsOldCommunicatorsAndFitsButNotTheirTotals() {
    for (int stage = 0; stage < 500; stage++) {
      read(update("e", report(stage, 0, RankReport.State.SUCCEEDED, 1, "text")));
    }

    assertThat(history.communicators).hasSize(History.MAX_COMMUNICATORS).containsKey("499.0.0");
    assertThat(history.fits).hasSize(History.MAX_FITS).containsKey("499.0.0");
    assertThat(gauge("allReduce.calls")).isEqualTo(1000L);
    assertThat(gauge("allReduce.bytesPerSecond")).isEqualTo(32e6);
  }

  @Test
  void textStaysTextWhereverItComesFrom() {
    read(update(MARKUP, report(0, 0, RankReport.State.RUNNING, 1, MARKUP + "%s")));
    history.fail(MARKUP);

    assertThat(page()).doesNotContain("<img").contains("&lt;img src=&quot;x&quot;");
  }

  @ParameterizedTest
  @CsvSource({
    "100,10,The others wait for rank 1.",
    "10,100,The others wait for rank 0.",
    "100,60,"
  })
  void theRankThatWaitsFarLeastIsNamed(long first, long second, String verdict) {
    read(update("e", report(0, 0, RankReport.State.RUNNING, first * 1_000_000, "")));
    read(update("e", report(0, 1, RankReport.State.RUNNING, second * 1_000_000, "")));

    if (verdict == null) {
      assertThat(page()).doesNotContain("The others wait");
    } else {
      assertThat(page()).contains(verdict);
    }
  }

  @Test
  void onlyTheLatestStageDecidesWhoIsLate() {
    for (RankReport report :
        List.of(waiting("0.0.0", 0, 0), waiting("0.0.0", 1, 60), waiting("1.0.0", 0, 10))) {
      read(update("e", report));
    }
    assertThat(page()).as("while rank 1 has yet to report").doesNotContain("others wait");

    read(update("e", waiting("1.0.0", 1, 0)));

    assertThat(page()).contains("The others wait for rank 1.");
  }

  @Test
  void aFailedStageCountsOnceThoughAllItsRanksReportIt() {
    for (String stage : List.of("0.0.0", "0.0.0", "1.0.0")) {
      read(
          new MetricsUpdate(
              "e", MetricsUpdate.Memory.NONE, List.of(), Map.of(stage, "the same text")));
    }

    assertThat(gauge("failures")).isEqualTo(2L);
  }

  private static RankReport waiting(String stage, int rank, long seconds) {
    return new RankReport(
        new RankFacts("0.0.0", stage, rank, 2, "e", "h", "d", "cpu", "", ""),
        RankReport.State.RUNNING,
        Map.of(),
        seconds * 1_000_000_000,
        List.of(),
        null,
        List.of());
  }

  @Test
  void aLostExecutorLeavesNothingRunningThoughItsUpdateComesLate() {
    MetricsUpdate update = update("e", report(0, 0, RankReport.State.RUNNING, 1, "e"));
    read(update);
    assertThat(gauge("executor.e.device.0.peakBytes")).isEqualTo(2L);

    history.lose("e");
    metrics.lose("e");
    read(update);

    assertThat(page()).contains("failed").doesNotContain("running", "Device memory");
    assertThat(registry.getNames()).noneMatch(name -> name.startsWith("executor."));
  }

  @Test
  void gaugesSumOverJobsAndLiveExecutors() {
    history.book("nccl", 500_000_000);
    history.book("nccl", 250_000_000);
    metrics.addBackend("nccl");
    history.retry(JobObserver.RetryCause.SHUFFLE);
    List.of("a", "b", "c").forEach(executor -> read(update(executor, waiting("0.0.0", 0, 0))));
    history.lose("b");

    assertThat(
            Stream.of(
                    "backend.nccl.attempts",
                    "queueSeconds",
                    "retries.shuffle",
                    "retries.executor",
                    "residentBytes",
                    "spilledBytes")
                .map(this::gauge))
        .containsExactly(2L, 0.75, 1L, 0L, 10L, 8L);
    assertThat(page()).contains("nccl: 2", "750.0 ms", "shuffle: 1", "Resident data");
  }

  @Test
  void aDamagedEntryOfALogIsShownAsText() {
    assertThat(new HistoryTab().render("{\"fits\": \"<img>\"}"))
        .contains("damaged")
        .doesNotContain("<img");
    assertThat(new HistoryTab().render("{}")).contains("damaged");
  }

  /** Returns the tab, which must be the same in the history server. */
  private String page() {
    String live = Page.of(history.snapshot());
    assertThat(new HistoryTab().render(history.snapshot().toJson())).isEqualTo(live);
    return live;
  }

  private void read(MetricsUpdate update) {
    history.add(update);
    metrics.add(update);
  }

  private Object gauge(String name) {
    return registry.getGauges().get(name).getValue();
  }

  private static MetricsUpdate update(String executor, RankReport report) {
    return new MetricsUpdate(
        executor,
        new MetricsUpdate.Memory(List.of(new DeviceUse(executor, 1, 2, 3)), 5, 4),
        List.of(report),
        Map.of());
  }

  private static RankReport report(
      int id, int rank, RankReport.State state, long waited, String text) {
    String stage = id + ".0.0";
    return new RankReport(
        new RankFacts(stage, stage, rank, 2, text, text, text, text, text, ""),
        state,
        Map.of("allReduce", new Totals(2, 32, 1000)),
        waited,
        List.of(text),
        new FitProgress(text, 1, 2, 0.5),
        List.of());
  }
}
