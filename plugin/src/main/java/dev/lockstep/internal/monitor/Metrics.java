package dev.lockstep.internal.monitor;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Shows a {@link History} as Spark's gauges. Thread safe. */
public final class Metrics {
  private final History history;
  private final MetricRegistry registry;
  private final Map<String, Number> values = new ConcurrentHashMap<>();

  /** Spark takes a plugin's registry only if it is not empty, and then sees later gauges too. */
  public Metrics(History history, MetricRegistry registry) {
    this.history = history;
    this.registry = registry;
    update();
  }

  /** Brings the gauges and their values up to date. */
  public synchronized void update() {
    Map<String, Number> now = read();
    for (String name : Set.copyOf(values.keySet())) {
      if (!now.containsKey(name)) {
        registry.remove(name);
        values.remove(name);
      }
    }
    now.forEach(
        (name, value) -> {
          if (values.put(name, value) == null) {
            registry.register(name, (Gauge<Number>) () -> values.getOrDefault(name, 0));
          }
        });
  }

  private Map<String, Number> read() {
    Map<String, Number> now = new HashMap<>();
    synchronized (history) {
      now.put("failures", history.failures);
      history.operations.forEach(
          (name, totals) -> {
            now.put(name + ".calls", totals.calls());
            now.put(name + ".bytes", totals.bytes());
            now.put(name + ".seconds", totals.nanos() / 1e9);
            now.put(name + ".bytesPerSecond", totals.bytesPerSecond());
          });
      history.waitedNanos.forEach(
          (rank, nanos) -> now.put("rank." + rank + ".waitSeconds", nanos / 1e9));
      history.devices.forEach(
          (executor, devices) -> {
            for (int i = 0; i < devices.size(); i++) {
              String device = "executor." + executor + ".device." + i;
              now.put(device + ".allocatedBytes", devices.get(i).allocated());
              now.put(device + ".peakBytes", devices.get(i).peak());
              now.put(device + ".totalBytes", devices.get(i).total());
            }
          });
      if (history.lastProgress != null) {
        now.put("fit.iteration", history.lastProgress.iteration());
        now.put("fit.loss", history.lastProgress.loss());
      }
    }
    return now;
  }
}
