package dev.lockstep.plugin;

import dev.lockstep.internal.monitor.Monitor;
import dev.lockstep.internal.spark.conf.SparkSettings;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.jspecify.annotations.Nullable;

/** The plugin on the driver. It loads no native library. */
final class DriverSide implements DriverPlugin {

  private volatile @Nullable Monitor monitor;

  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    SparkSettings settings = new SparkSettings(plugin.conf());
    settings.checkTrace(settings.options());
    monitor = new Monitor(context, plugin.metricRegistry());
    return Map.of();
  }

  @Override
  public void shutdown() {
    Optional.ofNullable(monitor).ifPresent(Monitor::close);
  }
}
