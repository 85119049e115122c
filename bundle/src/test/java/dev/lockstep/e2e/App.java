package dev.lockstep.e2e;

import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** The application that the suites of one {@link Submission} share. */
public final class App {
  static final String BACKEND = "spark.test.backend";
  static final String RANKS = "spark.test.ranks";

  public static final JavaSparkContext SPARK =
      new JavaSparkContext(new SparkConf().setAppName("Lockstep tests"));

  /** What the application's first job found, which began before any executor had registered. */
  static final List<String> FIRST_JOB = Probes.backends(SPARK);

  private App() {}

  static String backend() {
    return SPARK.getConf().get(BACKEND);
  }

  static boolean hasTheJarForCuda12() {
    return SPARK.getConf().get("spark.jars").contains("lockstep-cuda12");
  }

  static int defaultRanks() {
    return SPARK.getConf().getInt(RANKS, 0);
  }

  static JavaRDD<Integer> numbers(int count, int partitions) {
    return SPARK.parallelize(IntStream.range(0, count).boxed().toList(), partitions);
  }

  /** Returns a job whose input needs no shuffle. */
  static LockstepJob<Integer> job(int ranks) {
    return Lockstep.on(numbers(ranks, ranks)).ranks(ranks);
  }
}
