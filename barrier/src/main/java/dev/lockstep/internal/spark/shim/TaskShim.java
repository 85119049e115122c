package dev.lockstep.internal.spark.shim;

import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;

/** The private members of Spark that a running task uses. */
public final class TaskShim {
  private TaskShim() {}

  /** Returns the exception with which the task failed to fetch shuffle output, caught or not. */
  public static Optional<Exception> fetchFailure(TaskContext task) {
    return task.fetchFailed().isDefined()
        ? Optional.of(task.fetchFailed().get())
        : Optional.empty();
  }

  /** Returns a check that throws what Spark expects of a killed task. Any thread may run it. */
  public static Runnable killCheck(TaskContext task) {
    return task::killTaskIfInterrupted;
  }

  /** Returns the address by which Spark's other processes know this executor. */
  public static String host(SparkEnv env) {
    return env.blockManager().blockManagerId().host();
  }

  public static boolean isStopped(SparkEnv env) {
    return env.isStopped();
  }

  /** Mixes the bits of a hash code. */
  public static int murmur3(int hashCode) {
    return Murmur3_x86_32.hashInt(hashCode, 0);
  }
}
