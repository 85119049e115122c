package dev.lockstep.internal.spark;

import dev.lockstep.internal.Options;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;

/** A job's rows, on the driver. */
public interface Input<T> {
  SparkContext context();

  /** Returns the defaults for a job over this input. */
  Options options();

  /** Returns the rows in this many partitions, in a form that a barrier stage accepts. */
  RDD<T> partitioned(int ranks);

  /** Returns the rows as they are partitioned, in a form that ordinary tasks can compute. */
  RDD<T> whole();
}
