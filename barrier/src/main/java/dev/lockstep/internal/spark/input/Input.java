package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.config.Options;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.sql.SparkSession;

/** The rows of a job, as an RDD or a Dataset on the driver. */
public interface Input<T> {
  SparkContext context();

  /** Returns the session of a DataFrame that is made from this input. */
  SparkSession session();

  /** Returns the defaults for a job over this input. */
  Options options();

  /** Returns the resource profile on whose executors the rows are computed, unless the default. */
  Optional<ResourceProfile> executorProfile();

  /** Returns the rows in this many partitions, in a form that a barrier stage accepts. */
  RDD<T> partitioned(int ranks);

  /** Returns the rows as they are partitioned, in a form that ordinary tasks can compute. */
  RDD<T> whole();
}
