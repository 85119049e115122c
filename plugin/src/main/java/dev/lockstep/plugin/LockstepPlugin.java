package dev.lockstep.plugin;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Turn it on with {@code --conf spark.plugins=dev.lockstep.plugin.LockstepPlugin}. Ranks then meet
 * in milliseconds instead of a second, and misspelt settings stop the application as it starts.
 * Jobs also work without it.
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
