package dev.lockstep.internal.monitor;

import com.codahale.metrics.MetricRegistry;
import dev.lockstep.internal.spark.job.RunListener;
import dev.lockstep.internal.spark.job.RunListeners;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the executors' updates on the driver, for the tab, the metrics and the traces. */
public final class Monitor extends SparkListener implements RunListener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

  /** Long enough for a rank that is busy in its own code to be interrupted. */
  private static final Duration STRAGGLERS_LIMIT = Duration.ofSeconds(4);

  private static final long POLL_NANOS = 10_000_000;

  private final History history = new History();
  private final Metrics metrics;
  private final TraceWriter traces;
  private final Runnable stopListening;

  public Monitor(SparkContext context, MetricRegistry registry) {
    metrics = new Metrics(history, registry);
    traces = new TraceWriter(context.startTime());
    stopListening = RunListeners.add(context, this);
    context.addSparkListener(this);
    if (context.ui().isDefined()) {
      try {
        Tab.attach(context.ui().get(), history);
      } catch (LinkageError e) {
        LOG.warn("This Spark's UI cannot take the Lockstep tab. Jobs work without it.", e);
      }
    }
  }

  public void read(MetricsUpdate update) {
    update.ranks().stream().filter(report -> report.facts().traces()).forEach(traces::add);
    history.add(update);
    metrics.add(update);
  }

  @Override
  public void failed(String message) {
    history.fail(message);
  }

  /** A job fails with its first rank, and the others' last spans come after that. */
  @Override
  public void awaitTrace(boolean succeeded) {
    long deadline = System.nanoTime() + STRAGGLERS_LIMIT.toNanos();
    while (!succeeded && history.expectsSpans() && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    traces.flush();
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    history.lose(event.executorId());
    metrics.lose(event.executorId());
  }

  @Override
  public void close() {
    stopListening.run();
    traces.flush();
  }
}
