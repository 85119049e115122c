package dev.lockstep.barrier;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.Experimental;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.DatasetInput;
import dev.lockstep.internal.spark.input.RddInput;
import dev.lockstep.internal.spark.shim.scheduler.JobLabel;
import dev.lockstep.internal.spark.task.TaskDevices;
import dev.lockstep.internal.spark.task.TaskRank;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;

/**
 * Runs code on the ranks of a barrier stage, with collectives between them.
 *
 * <pre>{@code
 * List<Double> sums = Lockstep.on(rdd).run((comm, rows) -> {
 *   double[] sum = {0};
 *   rows.forEachRemaining(row -> sum[0] += row);
 *   comm.allReduce(sum, ReduceOp.SUM);
 *   return sum[0];
 * });
 * }</pre>
 */
public final class Lockstep {
  private Lockstep() {}

  /** Starts a job over an RDD's rows. Call it on the driver. */
  public static <T> LockstepJob<T> on(JavaRDD<T> input) {
    return new LockstepJob<>(new JobSpec<>(new RddInput<>(present(input))));
  }

  /** Starts a job over an RDD's rows. Call it on the driver. */
  public static <T> LockstepJob<T> on(RDD<T> input) {
    return on(present(input).toJavaRDD());
  }

  /** Starts a job over an RDD's pairs. Call it on the driver. */
  public static <K, V> LockstepJob<scala.Tuple2<K, V>> on(JavaPairRDD<K, V> input) {
    return on(present(input).rdd());
  }

  /** Starts a job over a Dataset's rows. Call it on the driver. */
  public static <T> LockstepJob<T> on(Dataset<T> input) {
    return new LockstepJob<>(new JobSpec<>(new DatasetInput<>(present(input))));
  }

  /**
   * Returns the communicator of the calling barrier task. The first call is collective: every task
   * of the stage must make it. Options come from the Spark conf.
   *
   * @throws IllegalStateException unless called on the thread of a barrier task
   */
  public static Communicator communicator() {
    return TaskRank.current().forRestOfTask();
  }

  /**
   * Returns a device for the calling task, which needs no barrier stage and gets no communicator:
   * for scoring in {@code mapPartitions}, say. Each call in a task returns the same one, whose
   * buffers are freed when the task ends. Tasks share a GPU without waiting for each other or for a
   * job. Options come from the Spark conf. It is never a communicator's device, even in a rank, so
   * collectives cannot use its buffers.
   *
   * @throws IllegalStateException unless called on the thread of a task
   */
  @Experimental
  public static Device device() {
    return TaskDevices.current();
  }

  /**
   * Checks an option without a job.
   *
   * @throws IllegalArgumentException if the key or the value is not valid
   */
  @Experimental
  public static void checkOption(String key, String value) {
    Options unused = Options.DEFAULTS.with(key, value);
  }

  /**
   * Runs code on the driver whose Spark jobs get this description, and the user's line as their
   * call site, unless the user has set those.
   */
  @Experimental
  public static <V> V describe(SparkContext context, String description, Supplier<V> body) {
    return JobLabel.during(context, description, () -> JobSpec.prepare(body));
  }

  private static <I> I present(I input) {
    return requireNonNull(input, "The input is null.");
  }
}
