package dev.lockstep.plugin;

import dev.lockstep.internal.spark.ExecutorState;
import java.util.Map;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** The plugin on an executor. */
final class ExecutorSide implements ExecutorPlugin {
  @Override
  public void init(PluginContext plugin, Map<String, String> extraConf) {
    ExecutorState.installPluginRendezvous(spec -> new PluginRendezvous(plugin, spec));
  }

  @Override
  public void shutdown() {
    ExecutorState.shutdown();
  }
}
