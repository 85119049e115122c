package dev.lockstep.benchmarks;

import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import java.io.Serializable;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.runtime.AbstractFunction1;

/**
 * Times whole jobs from the driver: the first, which builds the communicator, and later ones that
 * reuse it, in turns with Spark's own barrier jobs. Arguments: the ranks, and the timed jobs.
 */
public final class JobOverhead {
  private static final int WARM_UP = 20;

  private JobOverhead() {}

  public static void main(String[] args) {
    int ranks = Integer.parseInt(args[0]);
    int jobs = Integer.parseInt(args[1]);
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep JobOverhead"))) {
      JavaRDD<Integer> input = spark.parallelize(List.of(), ranks);
      awaitExecutors(spark, ranks);
      Runnable empty = () -> barrierJob(input, false);
      Runnable lockstep =
          () ->
              Lockstep.on(input)
                  .ranks(ranks)
                  .foreach((comm, rows) -> comm.allReduce(new double[1], ReduceOp.SUM));
      for (int i = 0; i < WARM_UP; i++) {
        empty.run();
      }
      Report.print("first", nanos(lockstep) / 1000.0);
      Report.print("allGather", nanos(() -> barrierJob(input, true)) / 1000.0);

      long[] emptyNanos = new long[jobs];
      long[] reuseNanos = new long[jobs];
      for (int i = -WARM_UP; i < jobs; i++) {
        emptyNanos[Math.max(i, 0)] = nanos(empty);
        reuseNanos[Math.max(i, 0)] = nanos(lockstep);
      }
      Report.print("empty", Report.medianMicros(emptyNanos));
      Report.print("reuse", Report.medianMicros(reuseNanos));
    }
  }

  private static void awaitExecutors(JavaSparkContext spark, int count) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
    while (spark.sc().statusTracker().getExecutorInfos().length <= count) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("Fewer than " + count + " executors started.");
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
    }
  }

  private static void barrierJob(JavaRDD<Integer> input, boolean allGather) {
    input
        .rdd()
        .barrier()
        .mapPartitions(new BarrierTask(allGather), false, input.classTag())
        .collect();
  }

  private static long nanos(Runnable job) {
    long start = System.nanoTime();
    job.run();
    return System.nanoTime() - start;
  }

  private static final class BarrierTask
      extends AbstractFunction1<
          scala.collection.Iterator<Integer>, scala.collection.Iterator<Integer>>
      implements Serializable {
    private static final long serialVersionUID = 1;

    private final boolean allGather;

    BarrierTask(boolean allGather) {
      this.allGather = allGather;
    }

    @Override
    public scala.collection.Iterator<Integer> apply(scala.collection.Iterator<Integer> rows) {
      if (allGather) {
        BarrierTaskContext.get().allGather("");
      }
      return rows;
    }
  }
}
