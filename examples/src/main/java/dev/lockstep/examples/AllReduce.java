package dev.lockstep.examples;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Sums a device buffer over all ranks, then broadcasts one from rank 0. */
public final class AllReduce {
  private static final int LENGTH = 1 << 20;

  private AllReduce() {}

  public static void main(String[] args) {
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep AllReduce"))) {
      List<Integer> numbers = IntStream.rangeClosed(1, 1000).boxed().toList();
      List<String> reports =
          Lockstep.on(spark.parallelize(numbers)).run(AllReduce::sumAndBroadcast);
      reports.forEach(System.out::println);
    }
  }

  private static String sumAndBroadcast(Communicator comm, Iterator<Integer> rows) {
    double share = 0;
    while (rows.hasNext()) {
      share += rows.next();
    }
    double[] local = new double[LENGTH];
    Arrays.fill(local, share);

    try (DeviceBuffer sums = comm.device().upload(local);
        DeviceBuffer answer = comm.device().upload(new int[] {comm.rank() == 0 ? 42 : 0})) {
      // Both calls return at once. Reading a buffer waits for them.
      comm.allReduce(sums, ReduceOp.SUM);
      comm.broadcast(answer, 0);
      double[] distinct = Arrays.stream(sums.toDoubleArray()).distinct().toArray();
      return "rank %d of %d, %s on %s: every sum is %s, and rank 0 sent %d"
          .formatted(
              comm.rank(),
              comm.size(),
              comm.device().backend(),
              comm.device().name(),
              Arrays.toString(distinct),
              answer.toIntArray()[0]);
    }
  }
}
