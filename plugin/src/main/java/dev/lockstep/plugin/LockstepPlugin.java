package dev.lockstep.plugin;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Lockstep's Spark plugin. Turn it on with {@code --conf
 * spark.plugins=dev.lockstep.plugin.LockstepPlugin}. It adds the tab in the UI, metrics and traces,
 * and stops an application with misspelt settings as it starts. Barrier tasks of your own then meet
 * in milliseconds instead of a second. Jobs also work without it.
 */
public final class LockstepPlugin implements SparkPlugin {
  /** Spark calls this. */
  public LockstepPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverSide();
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorSide();
  }
}
