package dev.lockstep.internal.monitor;

import static java.util.Objects.requireNonNull;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.metrics.Totals;
import dev.lockstep.internal.spark.job.JobObserver;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Shows a {@link History} as Spark's gauges. They read it when a sink asks, so an update costs only
 * as much as it is long, whatever the cluster's size. Thread safe.
 */
final class Metrics {
  private final History history;
  private final MetricRegistry registry;
  private final Set<String> names = new HashSet<>();

  /** Spark takes a plugin's registry only if it is not empty, and then sees later gauges too. */
  Metrics(History history, MetricRegistry registry) {
    this.history = history;
    this.registry = registry;
    show("failures", () -> history.failures);
    show("queueSeconds", () -> history.queueNanos / 1e9);
    for (JobObserver.RetryCause cause : JobObserver.RetryCause.values()) {
      show(
          "retries." + History.nameOf(cause),
          () -> history.retries.getOrDefault(History.nameOf(cause), 0L));
    }
    show(
        "residentBytes",
        () -> history.memory.values().stream().mapToLong(MetricsUpdate.Memory::resident).sum());
    show(
        "spilledBytes",
        () -> history.memory.values().stream().mapToLong(MetricsUpdate.Memory::spilled).sum());
  }

  /** Adds the gauges for an update that the history has taken. */
  synchronized void add(MetricsUpdate update) {
    update.ranks().forEach(this::add);
    for (int i = 0; i < devicesOf(update.executor()).size(); i++) {
      showDevice(update.executor(), i, "allocatedBytes", DeviceUse::allocated);
      showDevice(update.executor(), i, "peakBytes", DeviceUse::peak);
      showDevice(update.executor(), i, "totalBytes", DeviceUse::total);
    }
  }

  /** Adds the gauge for a backend that has got a job. */
  synchronized void addBackend(String name) {
    show("backend." + name + ".attempts", () -> history.attempts.getOrDefault(name, 0L));
  }

  /** Removes the gauges of an executor that the history has lost. */
  synchronized void lose(String executor) {
    List<String> gone = names.stream().filter(name -> name.startsWith(prefix(executor))).toList();
    gone.forEach(names::remove);
    gone.forEach(registry::remove);
  }

  private void add(RankReport report) {
    for (String operation : report.operations().keySet()) {
      Supplier<Totals> totals = () -> history.operations.getOrDefault(operation, Totals.NONE);
      show(operation + ".calls", () -> totals.get().calls());
      show(operation + ".bytes", () -> totals.get().bytes());
      show(operation + ".seconds", () -> totals.get().nanos() / 1e9);
      show(operation + ".bytesPerSecond", () -> totals.get().bytesPerSecond());
    }
    int rank = report.facts().rank();
    show("rank." + rank + ".waitSeconds", () -> history.waitedNanos.getOrDefault(rank, 0L) / 1e9);
    if (report.progress() != null) {
      Supplier<FitProgress> last = () -> requireNonNull(history.lastProgress);
      show("fit.iteration", () -> last.get().iteration());
      show("fit.loss", () -> last.get().loss());
    }
  }

  private void showDevice(String executor, int index, String name, Function<DeviceUse, Long> of) {
    show(
        prefix(executor) + index + "." + name,
        () -> devicesOf(executor).stream().skip(index).findFirst().map(of).orElse(0L));
  }

  private List<DeviceUse> devicesOf(String executor) {
    synchronized (history) {
      return history.memory.getOrDefault(executor, MetricsUpdate.Memory.NONE).devices();
    }
  }

  private static String prefix(String executor) {
    return "executor." + executor + ".device.";
  }

  private void show(String name, Supplier<Number> value) {
    if (names.add(name)) {
      Gauge<Number> gauge =
          () -> {
            synchronized (history) {
              return value.get();
            }
          };
      registry.register(name, gauge);
    }
  }
}
