package dev.lockstep.internal.monitor;

import dev.lockstep.internal.metrics.Totals;
import dev.lockstep.internal.util.Units;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tab's content. It has no script, and its links are relative, so any proxy can serve it. */
final class Page {
  private static final int BAR_PIXELS = 240;

  private Page() {}

  static String of(Snapshot shown) {
    return Html.join(
            Stream.concat(
                Stream.of(
                    failure(shown.lastFailure()),
                    jobs(shown.jobs()),
                    fits(shown.fits()),
                    totals(shown),
                    memory(shown.executors()),
                    resident(shown.executors())),
                shown.communicators().stream().map(Page::communicator)))
        .markup();
  }

  private static Html failure(Snapshot.@Nullable Failure last) {
    return last == null
        ? Html.EMPTY
        : Html.of(
            "<h4>Last failure, at %s</h4><div class=\"alert alert-danger"
                + " lockstep-failure\">%s</div>",
            last.time(),
            Html.join(last.message().lines().map(line -> Html.of("<div>%s</div>", line))));
  }

  private static Html jobs(Snapshot.Jobs jobs) {
    return section(
        "Jobs",
        List.of("Attempts", "Time in the queue", "Failures", "Retries, by what was lost"),
        jobs.attempts().isEmpty()
            ? Stream.empty()
            : Stream.of(
                List.of(
                    counts(jobs.attempts()),
                    time(jobs.queueNanos()),
                    jobs.failures(),
                    counts(jobs.retries()))));
  }

  private static String counts(Map<String, Long> byName) {
    return byName.entrySet().stream()
        .map(count -> count.getKey() + ": " + count.getValue())
        .collect(Collectors.joining(", "));
  }

  private static Html fits(List<Snapshot.Fit> fits) {
    return section(
        "Fits",
        List.of("Estimator", "Stage", "State", "Iteration", "Loss"),
        fits.stream()
            .map(
                fit ->
                    List.of(
                        fit.estimator(),
                        stage(fit.stage()),
                        fit.state(),
                        fit.iteration() + " of at most " + fit.maxIter(),
                        Html.of(Double.isNaN(fit.loss()) ? "" : "%.8g", fit.loss()))));
  }

  private static Html totals(Snapshot shown) {
    return shown.communicators().isEmpty()
        ? Html.of("<p>No Lockstep job has run yet.</p>")
        : Html.of(
            "<h4>Operations, summed over all ranks</h4>%s",
            operations("totals", shown.operations()));
  }

  private static Html memory(List<Snapshot.Executor> executors) {
    return section(
        "Device memory",
        List.of("Executor", "Device", "In buffers", "Peak", "Size"),
        executors.stream()
            .flatMap(
                executor ->
                    executor.devices().stream()
                        .map(
                            device ->
                                List.of(
                                    executor.id(),
                                    device.name(),
                                    Units.size(device.allocated()),
                                    Units.size(device.peak()),
                                    Units.size(device.total())))));
  }

  private static Html resident(List<Snapshot.Executor> executors) {
    return section(
        "Resident data",
        List.of("Executor", "In all", "Spilled to the host"),
        executors.stream()
            .filter(executor -> executor.resident() > 0)
            .map(
                executor ->
                    List.of(
                        executor.id(),
                        Units.size(executor.resident()),
                        Units.size(executor.spilled()))));
  }

  private static Html communicator(Snapshot.Communicator comm) {
    return Html.of(
        "<section class=\"lockstep-communicator\"><h4>Communicator of stage %s: %d rank(s) on"
            + " %s</h4><p>Latest stage: %s, %s. Options: %s. %s %s</p>%s%s</section>",
        stage(comm.built()),
        comm.size(),
        comm.library(),
        stage(comm.stage()),
        comm.state(),
        comm.options().isEmpty() ? "the defaults" : comm.options(),
        comm.splits().isEmpty() ? "" : "Splits: " + String.join("; ", comm.splits()) + ".",
        Html.join(
            comm.ranks().stream()
                .filter(Snapshot.Rank::straggler)
                .map(
                    rank ->
                        Html.of(
                            "<strong class=\"lockstep-straggler\">The others wait for rank"
                                + " %d.</strong>",
                            rank.rank()))),
        ranks(comm.ranks()),
        operations("operations", comm.operations()));
  }

  private static Html ranks(List<Snapshot.Rank> ranks) {
    long longest = ranks.stream().mapToLong(Snapshot.Rank::waitedNanos).reduce(1, Math::max);
    return Html.table(
        "ranks",
        List.of("Rank", "Executor", "Host", "Device", "Waiting in the latest stage"),
        ranks.stream()
            .map(
                rank ->
                    List.of(
                        rank.rank(),
                        rank.executor(),
                        rank.host(),
                        rank.device(),
                        Html.of(
                            "<svg width=\"%d\" height=\"14\" aria-hidden=\"true\"><rect"
                                + " width=\"%.1f\" height=\"14\" fill=\"%s\"/></svg> %s",
                            BAR_PIXELS,
                            1 + (BAR_PIXELS - 1.0) * rank.waitedNanos() / longest,
                            rank.straggler() ? "#d55e00" : "#3e9bd6",
                            time(rank.waitedNanos())))));
  }

  private static Html operations(String kind, List<Snapshot.Operation> operations) {
    return Html.table(
        kind,
        List.of("Operation", "Calls", "Bytes", "Time", "Time per call", "Bandwidth"),
        operations.stream()
            .map(
                sums ->
                    List.of(
                        sums.name(),
                        sums.calls(),
                        Units.size(sums.bytes()),
                        time(sums.nanos()),
                        time(sums.nanos() / sums.calls()),
                        Units.size(
                                (long)
                                    new Totals(sums.calls(), sums.bytes(), sums.nanos())
                                        .bytesPerSecond())
                            + "/s")));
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
}
