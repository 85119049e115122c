package dev.lockstep.plugin;

import dev.lockstep.internal.monitor.Reporter;
import dev.lockstep.internal.spark.task.ExecutorState;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.jspecify.annotations.Nullable;

/** The plugin on an executor. */
final class ExecutorSide implements ExecutorPlugin {
  private volatile @Nullable Reporter reporter;

  @Override
  public void init(PluginContext plugin, Map<String, String> extraConf) {
    Reporter started =
        new Reporter(
            plugin.executorID(), plugin.conf().getBoolean("spark.eventLog.enabled", false));
    reporter = started;
    ExecutorState.observe(started);
  }

  @Override
  public void shutdown() {
    Optional.ofNullable(reporter).ifPresent(Reporter::close);
    ExecutorState.shutdown();
  }
}
