package dev.lockstep.internal.spark.shim;

import java.util.Iterator;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;

/**
 * An RDD whose rows come from the running task. A PySpark function is mapped over it on the driver,
 * and a rank then computes that RDD by itself. So Spark starts, reuses and kills the worker, and
 * gives it the application's files, broadcasts and accumulators.
 */
public final class FeedRdd extends RDD<byte[]> {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("serial") // It never leaves its task.
  private record Feed(int index, Iterator<byte[]> rows) implements Partition {}

  public FeedRdd(SparkContext context) {
    super(JavaSparkContext.fromSparkContext(context).emptyRDD().rdd(), ScalaBridge.anyTag());
  }

  /** On the driver, readies an RDD that was mapped over one of these for {@link #feed}. */
  public static RDD<byte[]> prepare(RDD<byte[]> mapped) {
    // An RDD finds its parent only on the driver, and then remembers it.
    Object unused = mapped.firstParent(ScalaBridge.anyTag());
    return mapped;
  }

  /** In a task, returns what the mapped RDD makes of these rows. */
  public static Iterator<byte[]> feed(RDD<byte[]> mapped, Iterator<byte[]> rows) {
    TaskContext task = TaskContext.get();
    return ScalaBridge.toJava(mapped.compute(new Feed(task.partitionId(), rows), task));
  }

  @Override
  public Partition[] getPartitions() {
    return new Partition[0];
  }

  @Override
  public scala.collection.Iterator<byte[]> compute(Partition partition, TaskContext context) {
    return ScalaBridge.toScala(((Feed) partition).rows);
  }
}
