package dev.lockstep.internal.monitor;

import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.metrics.Totals;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's figures on the driver. It is bounded, and its monitor guards it. */
public final class History {
  static final int MAX_COMMUNICATORS = 20;
  static final int MAX_FITS = 20;
  private static final int REMEMBERED = 1000;
  private static final Logger LOG = LoggerFactory.getLogger(History.class);
  private static final Duration LOG_PERIOD = Duration.ofSeconds(5);

  /** A fit as its rank 0 last reported. */
  record Fit(FitProgress progress, RankFacts facts, RankReport.State state) {}

  record Failure(Instant time, String message) {}

  /** These two have the least recently active first. */
  final Map<String, CommunicatorRecord> communicators = new LinkedHashMap<>();

  final Map<String, Fit> fits = new LinkedHashMap<>();

  /** These three are over all communicators, forgotten ones too. */
  final Map<String, Totals> operations = new TreeMap<>();

  final Map<Integer, Long> waitedNanos = new TreeMap<>();
  long failures;

  /** By executor, while it lives. */
  final Map<String, List<DeviceUse>> devices = new TreeMap<>();

  @Nullable Failure lastFailure;
  @Nullable FitProgress lastProgress;
  private final Set<String> lost = new LinkedHashSet<>();
  private final Set<String> failedStages = new LinkedHashSet<>();
  private Instant logged = Instant.EPOCH;

  public synchronized void add(MetricsUpdate update) {
    devices.put(update.executor(), update.devices());
    update.ranks().forEach(this::add);
    update
        .failures()
        .forEach(
            (stage, message) -> {
              if (failedStages.add(stage)) { // Each of its ranks reports it.
                trim(failedStages, REMEMBERED);
                fail(message);
              }
            });
    if (lost.contains(update.executor())) {
      lose(update.executor());
    }
  }

  public synchronized void fail(String message) {
    failures++;
    lastFailure = new Failure(Instant.now(), message);
  }

  /** Its last update may still be on its way, so it is remembered for a while. */
  public synchronized void lose(String executor) {
    lost.add(executor);
    trim(lost, REMEMBERED);
    devices.remove(executor);
    communicators.values().forEach(communicator -> communicator.lose(executor));
    fits.replaceAll(
        (stage, fit) ->
            fit.facts.executor().equals(executor)
                ? new Fit(fit.progress, fit.facts, fit.state.afterLoss())
                : fit);
  }

  /** Returns whether a traced rank that lives has yet to end. */
  synchronized boolean expectsSpans() {
    return communicators.values().stream().anyMatch(CommunicatorRecord::expectsSpans);
  }

  private void add(RankReport report) {
    RankFacts facts = report.facts();
    CommunicatorRecord communicator =
        Objects.requireNonNullElseGet(
            communicators.remove(facts.communicator()), () -> new CommunicatorRecord(facts));
    communicator.add(report);
    communicators.put(facts.communicator(), communicator);
    trim(communicators.keySet(), MAX_COMMUNICATORS);
    report.operations().forEach((name, totals) -> operations.merge(name, totals, Totals::plus));
    waitedNanos.merge(facts.rank(), report.waitedNanos(), Long::sum);

    FitProgress progress = report.progress();
    if (progress != null) {
      lastProgress = progress;
      fits.remove(facts.stage());
      fits.put(facts.stage(), new Fit(progress, facts, report.state()));
      trim(fits.keySet(), MAX_FITS);
      if (report.state() == RankReport.State.RUNNING
          && Instant.now().isAfter(logged.plus(LOG_PERIOD))) {
        logged = Instant.now();
        LOG.info(
            "{} is at iteration {} of at most {}{}",
            progress.estimator(),
            progress.iteration(),
            progress.maxIter(),
            Double.isNaN(progress.loss()) ? "" : ", with the loss " + progress.loss());
      }
    }
  }

  static void trim(Set<?> oldestFirst, int most) {
    while (oldestFirst.size() > most) {
      oldestFirst.remove(oldestFirst.iterator().next());
    }
  }
}
