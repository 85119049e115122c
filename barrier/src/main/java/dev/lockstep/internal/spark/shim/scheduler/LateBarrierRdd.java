package dev.lockstep.internal.spark.shim.scheduler;

import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.rdd.RDD;

/**
 * A barrier stage under dynamic allocation. Spark refuses one because it would not ask for all of
 * its executors at once, which {@link ExecutorRequester} has done. The scheduler makes that check
 * before it asks where the partitions want to run, and makes the tasks after, so this RDD turns
 * barrier in between. It must be the job's last, and each task checks that it is in a barrier
 * stage.
 */
public final class LateBarrierRdd<T> extends PreferredLocationRdd<T> {
  private static final long serialVersionUID = 1;

  private volatile boolean located;

  public LateBarrierRdd(RDD<T> stage, List<String> locations) {
    super(stage, locations);
  }

  @Override
  public boolean isBarrier() {
    return located;
  }

  @Override
  public scala.collection.immutable.Seq<String> getPreferredLocations(Partition partition) {
    located = true;
    return super.getPreferredLocations(partition);
  }
}
