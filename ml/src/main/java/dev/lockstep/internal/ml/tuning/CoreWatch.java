package dev.lockstep.internal.ml.tuning;

import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;

/**
 * A listener that notices when the executors' cores change. Spark splits files by their number, so
 * two scans around such a change can draw different folds. Thread safe.
 */
final class CoreWatch extends SparkListener implements AutoCloseable {
  private final SparkContext spark;
  private final int cores;
  private volatile boolean changed;

  CoreWatch(SparkContext spark) {
    this.spark = spark;
    this.cores = spark.defaultParallelism();
    spark.addSparkListener(this);
  }

  boolean hasChanged() {
    look();
    return changed;
  }

  @Override
  public void onExecutorAdded(SparkListenerExecutorAdded event) {
    look();
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    look();
  }

  @Override
  public void close() {
    spark.removeSparkListener(this);
  }

  private void look() {
    if (spark.defaultParallelism() != cores) {
      changed = true;
    }
  }
}
