package dev.lockstep.e2e;

import static dev.lockstep.ReduceOp.SUM;

import dev.lockstep.Communicator;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Rank functions that several suites use. They are apart from {@link App}, which an executor must
 * not load.
 */
public final class Probes {
  private Probes() {}

  /** Runs a job with no options, and returns each rank's backend. */
  static List<String> backends(JavaSparkContext spark) {
    return Lockstep.on(spark.emptyRDD()).run((comm, rows) -> comm.device().backend());
  }

  public static String executor(Communicator comm, Iterator<?> rows) {
    return SparkEnv.get().executorId();
  }

  public static <T> List<T> rows(Communicator comm, Iterator<T> rows) {
    List<T> list = new ArrayList<>();
    rows.forEachRemaining(list::add);
    return list;
  }

  /** Returns the sum of all ranks' rows. */
  public static long total(Communicator comm, Iterator<? extends Number> rows) {
    long[] sum = {0};
    rows.forEachRemaining(row -> sum[0] += row.longValue());
    comm.allReduce(sum, SUM);
    return sum[0];
  }

  /** Runs a function in a barrier stage of the user's own. */
  static <R> List<R> inOwnBarrierStage(
      JavaRDD<Integer> input,
      org.apache.spark.api.java.function.Function<Iterator<Integer>, R> body) {
    return input
        .rdd()
        .barrier()
        .mapPartitions(new OwnTask<>(body), false, ScalaBridge.<R>anyTag())
        .toJavaRDD()
        .collect();
  }

  private static final class OwnTask<R>
      extends scala.runtime.AbstractFunction1<
          scala.collection.Iterator<Integer>, scala.collection.Iterator<R>>
      implements Serializable {
    private static final long serialVersionUID = 1;
    private final org.apache.spark.api.java.function.Function<Iterator<Integer>, R> body;

    OwnTask(org.apache.spark.api.java.function.Function<Iterator<Integer>, R> body) {
      this.body = body;
    }

    @Override
    public scala.collection.Iterator<R> apply(scala.collection.Iterator<Integer> rows) {
      try {
        return ScalaBridge.toScala(List.of(body.call(ScalaBridge.toJava(rows))).iterator());
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
