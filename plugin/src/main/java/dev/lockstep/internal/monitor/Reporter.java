package dev.lockstep.internal.monitor;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.spark.rpc.Message;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.task.ExecutorState;
import dev.lockstep.internal.util.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends an executor's figures to the driver, on a thread of its own, and only when they change. */
public final class Reporter implements Observer, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);
  private static final long PERIOD_NANOS = 500_000_000;

  /** A trace or a log should be whole when its job returns, but no task may hang on that. */
  private static final long LAST_REPORT_SECONDS = 10;

  private static final WaitPolicy SENDING =
      WaitPolicy.of("The plugin", Options.DEFAULTS, Setting.TIMEOUT, () -> {});

  private final String executor;
  private final boolean logsEvents;

  /** With each, what completes once its last figures are sent. */
  private final Map<RankMetrics, CompletableFuture<Boolean>> allMetrics =
      Collections.synchronizedMap(new LinkedHashMap<>());

  private final Map<String, String> failures = new ConcurrentHashMap<>();
  private final Thread thread = Threads.create("reporter", this::run);
  private MetricsUpdate.Memory sentMemory = MetricsUpdate.Memory.NONE;
  private volatile boolean closed;

  /** With {@code logsEvents}, a task ends only once the driver has its figures. */
  public Reporter(String executor, boolean logsEvents) {
    this.logsEvents = logsEvents;
    this.executor = executor;
    thread.start();
  }

  @Override
  public void began(RankMetrics metrics) {
    allMetrics.put(metrics, new CompletableFuture<>());
    if (metrics.facts().traces()) {
      LockSupport.unpark(thread); // So that the driver expects its spans.
    }
  }

  @Override
  public void ended(RankMetrics metrics) {
    CompletableFuture<Boolean> sent = allMetrics.get(metrics);
    // The application may end with this task, and the event log with it.
    if (sent != null && (metrics.facts().traces() || logsEvents)) {
      LockSupport.unpark(thread);
      sent.completeOnTimeout(false, LAST_REPORT_SECONDS, TimeUnit.SECONDS).join();
    }
  }

  @Override
  public void failed(String stage, String message) {
    failures.put(stage, message);
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }

  private void run() {
    for (LockSupport.parkNanos(PERIOD_NANOS); !closed; LockSupport.parkNanos(PERIOD_NANOS)) {
      List<RankReport> reports = new ArrayList<>();
      List<RankMetrics> ended = new ArrayList<>();
      for (RankMetrics metrics : allMetrics.keySet().toArray(new RankMetrics[0])) {
        metrics
            .takeReport()
            .ifPresent(
                report -> {
                  reports.add(report);
                  if (report.state() != RankReport.State.RUNNING) {
                    ended.add(metrics);
                  }
                });
      }
      Map<String, String> failed = Map.copyOf(failures);
      failures.keySet().removeAll(failed.keySet());
      long[] resident = ExecutorState.residentBytes();
      send(
          new MetricsUpdate(
              executor,
              new MetricsUpdate.Memory(ExecutorState.devices(), resident[0], resident[1]),
              reports,
              failed));
      ended.forEach(metrics -> requireNonNull(allMetrics.remove(metrics)).complete(true));
    }
  }

  private void send(MetricsUpdate update) {
    if (update.ranks().isEmpty()
        && update.failures().isEmpty()
        && update.memory().equals(sentMemory)) {
      return;
    }
    sentMemory = update.memory();
    try {
      ExecutorState.endpoint()
          .ask(new Message.Metrics(JavaSerde.of(update)), SENDING.start("the driver"));
    } catch (RuntimeException e) {
      if (!closed) {
        LOG.warn("The driver missed some of Lockstep's figures: {}", e.toString());
      }
    }
  }
}
