package dev.lockstep.internal.monitor;

import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.Totals;
import dev.lockstep.internal.util.Units;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The tab's content. It has no script, and its links are relative, so any proxy can serve it. */
final class Page {
  private static final int BAR_PIXELS = 240;

  private Page() {}

  static String of(History history) {
    synchronized (history) {
      return Html.join(
              Stream.concat(
                  Stream.of(failure(history), fits(history), totals(history), memory(history)),
                  newestFirst(history.communicators.values()).map(Page::communicator)))
          .markup();
    }
  }

  private static Html failure(History history) {
    History.Failure last = history.lastFailure;
    return last == null
        ? Html.EMPTY
        : Html.of(
            "<h4>Last failure, at %s</h4><div class=\"alert alert-danger"
                + " lockstep-failure\">%s</div>",
            last.time().truncatedTo(ChronoUnit.SECONDS),
            Html.join(last.message().lines().map(line -> Html.of("<div>%s</div>", line))));
  }

  private static Html fits(History history) {
    return section(
        "Fits",
        List.of("Estimator", "Stage", "State", "Iteration", "Loss"),
        newestFirst(history.fits.values())
            .map(
                fit ->
                    List.of(
                        fit.progress().estimator(),
                        stage(fit.facts().stage()),
                        fit.state().name().toLowerCase(Locale.ROOT),
                        fit.progress().iteration() + " of at most " + fit.progress().maxIter(),
                        Html.of(
                            Double.isNaN(fit.progress().loss()) ? "" : "%.8g",
                            fit.progress().loss()))));
  }

  private static Html totals(History history) {
    return history.communicators.isEmpty()
        ? Html.of("<p>No Lockstep job has run yet.</p>")
        : Html.of(
            "<h4>Operations, summed over all ranks</h4>%s",
            operations("totals", history.operations));
  }

  private static Html memory(History history) {
    return section(
        "Device memory",
        List.of("Executor", "Device", "In buffers", "Peak", "Size"),
        history.devices.entrySet().stream()
            .flatMap(
                executor ->
                    executor.getValue().stream()
                        .map(
                            use ->
                                List.of(
                                    executor.getKey(),
                                    use.device(),
                                    Units.size(use.allocated()),
                                    Units.size(use.peak()),
                                    Units.size(use.total())))));
  }

  private static Html communicator(CommunicatorRecord record) {
    RankFacts latest = record.latest;
    Optional<CommunicatorRecord.Rank> straggler = record.straggler();
    return Html.of(
        "<section class=\"lockstep-communicator\"><h4>Communicator of stage %s: %d rank(s) on"
            + " %s</h4><p>Latest stage: %s, %s. Options: %s. %s %s</p>%s%s</section>",
        stage(latest.communicator()),
        latest.size(),
        latest.library(),
        stage(latest.stage()),
        record.state(),
        latest.options().isEmpty() ? "the defaults" : latest.options(),
        record.splits.isEmpty() ? "" : "Splits: " + String.join("; ", record.splits) + ".",
        straggler
            .map(
                rank ->
                    Html.of(
                        "<strong class=\"lockstep-straggler\">The others wait for rank"
                            + " %d.</strong>",
                        rank.facts().rank()))
            .orElse(Html.EMPTY),
        ranks(record, straggler),
        operations("operations", record.operations));
  }

  private static Html ranks(
      CommunicatorRecord record, Optional<CommunicatorRecord.Rank> straggler) {
    long longest = record.longestWaitNanos();
    return Html.table(
        "ranks",
        List.of("Rank", "Executor", "Host", "Device", "Waiting in the latest stage"),
        record.ranks.values().stream()
            .map(
                rank ->
                    List.of(
                        rank.facts().rank(),
                        rank.facts().executor(),
                        rank.facts().host(),
                        rank.facts().device(),
                        Html.of(
                            "<svg width=\"%d\" height=\"14\" aria-hidden=\"true\"><rect"
                                + " width=\"%.1f\" height=\"14\" fill=\"%s\"/></svg> %s",
                            BAR_PIXELS,
                            1 + (BAR_PIXELS - 1.0) * rank.waitedNanos() / Math.max(1, longest),
                            straggler.equals(Optional.of(rank)) ? "#d55e00" : "#3e9bd6",
                            time(rank.waitedNanos())))));
  }

  private static Html operations(String kind, Map<String, Totals> operations) {
    return Html.table(
        kind,
        List.of("Operation", "Calls", "Bytes", "Time", "Time per call", "Bandwidth"),
        operations.entrySet().stream()
            .map(
                entry -> {
                  Totals totals = entry.getValue();
                  return List.of(
                      entry.getKey(),
                      totals.calls(),
                      Units.size(totals.bytes()),
                      time(totals.nanos()),
                      time(totals.nanos() / totals.calls()),
                      Units.size((long) totals.bytesPerSecond()) + "/s");
                }));
  }

  private static Html section(String title, List<String> headings, Stream<List<Object>> rows) {
    List<List<Object>> all = rows.toList();
    return all.isEmpty()
        ? Html.EMPTY
        : Html.of(
            "<h4>%s</h4>%s",
            title,
            Html.table(title.toLowerCase(Locale.ROOT).replace(' ', '-'), headings, all.stream()));
  }

  /** A stage's name starts with its id and its attempt. */
  private static Html stage(String name) {
    String[] parts = name.split("\\.", -1);
    return Html.of(
        "<a href=\"../stages/stage/?id=%s&amp;attempt=%s\">%1$s</a>", parts[0], parts[1]);
  }

  private static String time(long nanos) {
    if (nanos >= 1_000_000_000) {
      return String.format(Locale.ROOT, "%.2f s", nanos / 1e9);
    }
    return nanos >= 1_000_000
        ? String.format(Locale.ROOT, "%.1f ms", nanos / 1e6)
        : String.format(Locale.ROOT, "%.1f µs", nanos / 1e3);
  }

  private static <T> Stream<T> newestFirst(Collection<T> oldestFirst) {
    List<T> items = new ArrayList<>(oldestFirst);
    Collections.reverse(items);
    return items.stream();
  }
}
