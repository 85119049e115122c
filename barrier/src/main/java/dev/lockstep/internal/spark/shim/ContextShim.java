package dev.lockstep.internal.spark.shim;

import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.FutureAction;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.SparkEnv;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import scala.runtime.BoxedUnit;

/** The private members of {@link SparkContext}, and of the RDDs and jobs that it runs. */
public final class ContextShim {
  private static final SparkMethod SUBMIT_JOB =
      new SparkMethod(
          SparkContext.class,
          "submitJob",
          RDD.class,
          Object.class,
          Object.class,
          Object.class,
          Object.class);
  private static final SparkMethod JOB_IDS = new SparkMethod(FutureAction.class, "jobIds");

  private ContextShim() {}

  /** Returns the application's conf itself, which {@code getConf} would copy. */
  public static SparkConf conf(SparkContext context) {
    return context.conf();
  }

  public static SparkEnv env(SparkContext context) {
    return context.env();
  }

  /** Returns the number of threads of a local master. */
  public static int localCores(String master, SparkConf conf) {
    return SparkContext$.MODULE$.numDriverCores(master, conf);
  }

  /** Returns the loader with which Spark's own threads on the driver find the user's classes. */
  public static ClassLoader classLoader(SparkContext context) {
    return context.dagScheduler().eventProcessLoop().eventThread().getContextClassLoader();
  }

  /** Drops what a closure from the Scala shell captures but does not use. */
  public static <F> F clean(SparkContext context, F closure) {
    return context.clean(closure, false);
  }

  /** Throws if this application cannot use a resource profile, and attaches it to nothing. */
  public static void register(SparkContext context, ResourceProfile profile) {
    context.resourceProfileManager().addResourceProfile(profile);
  }

  /**
   * Runs a task on some partitions. Only this form of job keeps the partitions' own numbers.
   *
   * @param onResult gets each task's result, on the scheduler's thread
   */
  public static <T, R> FutureAction<?> submitJob(
      RDD<T> rows,
      scala.Function1<scala.collection.Iterator<T>, R> task,
      List<Integer> partitions,
      Consumer<R> onResult) {
    scala.Function2<Object, R, BoxedUnit> handler =
        (index, result) -> {
          onResult.accept(result);
          return BoxedUnit.UNIT;
        };
    scala.Function0<BoxedUnit> noResult = () -> BoxedUnit.UNIT;
    return (FutureAction<?>)
        SUBMIT_JOB.call(
            rows.context(), rows, task, ScalaBridge.listOf(partitions), handler, noResult);
  }

  public static List<Integer> jobIds(FutureAction<?> job) {
    return JOB_IDS.callForList(Integer.class, job);
  }
}
