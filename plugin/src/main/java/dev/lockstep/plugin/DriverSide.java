package dev.lockstep.plugin;

import dev.lockstep.internal.Options;
import dev.lockstep.internal.spark.SparkSettings;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** The plugin on the driver. It loads no native library. */
final class DriverSide implements DriverPlugin {
  private final Noticeboard board = new Noticeboard();

  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    Options unused = new SparkSettings(plugin.conf()).options();
    return Map.of();
  }

  /** Both ways it is text: a reply whose class came through {@code --jars} kills the executor. */
  @Override
  public Object receive(Object message) {
    return board.post(Notice.decode((String) message));
  }
}
