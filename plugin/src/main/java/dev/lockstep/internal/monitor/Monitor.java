package dev.lockstep.internal.monitor;

import com.codahale.metrics.MetricRegistry;
import dev.lockstep.internal.Warnings;
import dev.lockstep.internal.observe.RankReport;
import dev.lockstep.internal.spark.RunFailures;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the executors' bulletins on the driver, for the tab, the metrics and the traces. */
public final class Monitor extends SparkListener implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

  private final History history = new History();
  private final Metrics metrics;
  private final Map<Path, TraceFile> traces = new HashMap<>();
  private final long startMillis;
  private final Runnable stopListening;

  public Monitor(SparkContext context, MetricRegistry registry) {
    metrics = new Metrics(history, registry);
    startMillis = context.startTime();
    stopListening =
        RunFailures.listen(
            context,
            message -> {
              history.fail(message);
              metrics.update();
            });
    context.addSparkListener(this);
    if (context.ui().isDefined()) {
      try {
        Tab.attach(context.ui().get(), history);
      } catch (LinkageError e) {
        LOG.warn("This Spark's UI cannot take the Lockstep tab. Jobs work without it.", e);
      }
    }
  }

  public synchronized void read(Bulletin bulletin) {
    history.add(bulletin);
    metrics.update();
    for (RankReport report : bulletin.ranks()) {
      if (!report.facts().traceFile().isEmpty()) {
        trace(report);
      }
    }
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    history.lose(event.executorId());
    metrics.update();
  }

  @Override
  public void close() {
    stopListening.run();
  }

  private void trace(RankReport report) {
    String file = report.facts().traceFile();
    try {
      traces
          .computeIfAbsent(
              Path.of(file).toAbsolutePath().normalize(), path -> new TraceFile(path, startMillis))
          .add(report.facts(), report.spans());
    } catch (IOException | InvalidPathException e) {
      Warnings.once("Cannot write the trace to %s: %s".formatted(file, e));
    }
  }
}
