package dev.lockstep.internal.monitor;

import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.metrics.Totals;
import dev.lockstep.internal.spark.job.JobObserver;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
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
  record Fit(FitProgress progress, RankFacts facts, RankReport.State state) {
    Snapshot.Fit snapshot() {
      return new Snapshot.Fit(
          progress.estimator(),
          facts.stage(),
          nameOf(state),
          progress.iteration(),
          progress.maxIter(),
          progress.loss());
    }
  }

  /** These two have the least recently active first. */
  final Map<String, CommunicatorRecord> communicators = new LinkedHashMap<>();

  final Map<String, Fit> fits = new LinkedHashMap<>();

  /** These three are over all communicators, forgotten ones too. */
  final Map<String, Totals> operations = new TreeMap<>();

  final Map<Integer, Long> waitedNanos = new TreeMap<>();
  long failures;

  /** By backend, the attempts that got their slots. */
  final Map<String, Long> attempts = new TreeMap<>();

  /** By cause. */
  final Map<String, Long> retries = new TreeMap<>();

  long queueNanos;

  /** By executor, while it lives. */
  final Map<String, MetricsUpdate.Memory> memory = new TreeMap<>();

  Snapshot.@Nullable Failure lastFailure;
  @Nullable FitProgress lastProgress;
  private final Set<String> lost = new LinkedHashSet<>();
  private final Set<String> failedStages = new LinkedHashSet<>();
  private Instant logged = Instant.EPOCH;

  public synchronized void add(MetricsUpdate update) {
    memory.put(update.executor(), update.memory());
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
    lastFailure =
        new Snapshot.Failure(Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(), message);
  }

  synchronized void book(String backend, long waited) {
    attempts.merge(backend, 1L, Long::sum);
    queueNanos += waited;
  }

  synchronized void retry(JobObserver.RetryCause cause) {
    retries.merge(nameOf(cause), 1L, Long::sum);
  }

  synchronized Snapshot snapshot() {
    return new Snapshot(
        lastFailure,
        new Snapshot.Jobs(new TreeMap<>(attempts), queueNanos, failures, new TreeMap<>(retries)),
        newestFirst(fits.values()).map(Fit::snapshot).toList(),
        Snapshot.Operation.of(operations),
        memory.entrySet().stream().map(held -> snapshotOf(held.getKey(), held.getValue())).toList(),
        newestFirst(communicators.values()).map(CommunicatorRecord::snapshot).toList());
  }

  private static Snapshot.Executor snapshotOf(String executor, MetricsUpdate.Memory held) {
    return new Snapshot.Executor(
        executor,
        held.resident(),
        held.spilled(),
        held.devices().stream()
            .map(use -> new Snapshot.Device(use.device(), use.allocated(), use.peak(), use.total()))
            .toList());
  }

  static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static <T> Stream<T> newestFirst(Collection<T> oldestFirst) {
    List<T> items = new ArrayList<>(oldestFirst);
    Collections.reverse(items);
    return items.stream();
  }

  /** Its last update may still be on its way, so it is remembered for a while. */
  public synchronized void lose(String executor) {
    lost.add(executor);
    trim(lost, REMEMBERED);
    memory.remove(executor);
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
