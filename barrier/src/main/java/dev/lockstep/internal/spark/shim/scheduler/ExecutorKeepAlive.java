package dev.lockstep.internal.spark.shim.scheduler;

import java.util.HashSet;
import java.util.Set;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListenerBlockUpdated;
import org.apache.spark.scheduler.SparkListenerUnpersistRDD;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.BlockUpdatedInfo;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;

/**
 * Keeps idle executors from dynamic allocation, which spares those that have a cached block. It
 * announces an empty block to the listeners, and stores none. A real one would need a task on each
 * executor, which one that is busy or starting cannot take, and could be evicted. Other listeners
 * see a block of 0 bytes in an RDD that no job has. Thread safe.
 */
public final class ExecutorKeepAlive implements AutoCloseable {
  private final SparkContext context;
  private final boolean dynamic;
  private final Set<String> held = new HashSet<>();
  private int rdd;
  private boolean closed;

  public ExecutorKeepAlive(SparkContext context, boolean dynamic) {
    this.context = context;
    this.dynamic = dynamic;
  }

  public synchronized void add(String executor) {
    if (!dynamic || closed || !held.add(executor)) {
      return;
    }
    if (held.size() == 1) {
      rdd = context.newRddId();
    }
    // Spark goes by the id alone, and an executor that is starting has no port yet.
    BlockManagerId own = context.env().blockManager().blockManagerId();
    BlockManagerId manager =
        BlockManagerId.apply(executor, own.host(), own.port(), own.topologyInfo());
    context
        .listenerBus()
        .post(
            new SparkListenerBlockUpdated(
                new BlockUpdatedInfo(
                    manager, new RDDBlockId(rdd, 0), StorageLevel.MEMORY_ONLY(), 0, 0)));
  }

  @Override
  public synchronized void close() {
    if (!closed && !held.isEmpty()) {
      context.listenerBus().post(new SparkListenerUnpersistRDD(rdd));
    }
    closed = true;
  }
}
