package dev.lockstep.internal.monitor;

import com.codahale.metrics.MetricRegistry;
import dev.lockstep.internal.spark.job.DriverServices;
import dev.lockstep.internal.spark.job.JobObserver;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.ui.Tab;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The plugin's work on the driver: it takes the executors' figures for the tab, the event log, the
 * metrics and the traces.
 */
public final class Monitor extends SparkListener implements JobObserver, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

  /** Long enough for a rank that is busy in its own code to be interrupted. */
  private static final Duration STRAGGLERS_LIMIT = Duration.ofSeconds(4);

  private static final long POLL_NANOS = 10_000_000;

  private final History history = new History();
  private final Metrics metrics;
  private final TraceWriter traces;
  private final EventLogger events;
  private final Runnable stopListening;

  public Monitor(SparkContext context, MetricRegistry registry) {
    metrics = new Metrics(history, registry);
    traces = new TraceWriter(context.startTime());
    events = new EventLogger(context, history);
    stopListening = DriverServices.of(context).observe(this);
    context.addSparkListener(this);
    try {
      Tab.attach(context, () -> Page.of(history.snapshot()));
    } catch (LinkageError e) {
      LOG.warn("This Spark's UI cannot take the Lockstep tab. Jobs work without it.", e);
    }
  }

  @Override
  public void metrics(byte[] serialised) {
    MetricsUpdate update = JavaSerde.read(serialised);
    update.ranks().stream().filter(report -> report.facts().traces()).forEach(traces::add);
    history.add(update);
    metrics.add(update);
    events.onChange();
  }

  @Override
  public void failed(String message) {
    history.fail(message);
    events.onChange();
  }

  @Override
  public void booked(String backend, long waitedNanos) {
    history.book(backend, waitedNanos);
    metrics.addBackend(backend);
  }

  @Override
  public void retried(RetryCause cause) {
    history.retry(cause);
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
    events.close();
    traces.flush();
  }
}
