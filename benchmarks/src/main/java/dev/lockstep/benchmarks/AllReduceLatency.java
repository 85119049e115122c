package dev.lockstep.benchmarks;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Times a float32 sum allreduce plus the wait for it, and prints rank 0's median.
 *
 * <p>Arguments: the ranks, then for each size {@code bytes:warm-up calls:timed calls}. One rank
 * runs out of place, since in place it would have nothing to do; several run in place.
 */
public final class AllReduceLatency {
  private AllReduceLatency() {}

  public static void main(String[] args) {
    int ranks = Integer.parseInt(args[0]);
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep AllReduceLatency"))) {
      LockstepJob<Integer> job =
          Lockstep.on(spark.parallelize(List.<Integer>of(), ranks)).ranks(ranks);
      for (String size : List.of(args).subList(1, args.length)) {
        int[] numbers = Arrays.stream(size.split(":", 3)).mapToInt(Integer::parseInt).toArray();
        List<Double> medians =
            job.run((comm, rows) -> time(comm, numbers[0], numbers[1], numbers[2]));
        Report.print(Integer.toString(numbers[0]), medians.get(0));
      }
    }
  }

  private static double time(Communicator comm, int bytes, int warmUp, int calls) {
    float[] values = new float[bytes / Float.BYTES];
    for (int i = 0; i < values.length; i++) {
      values[i] = i % 251 + 1;
    }
    try (DeviceBuffer input = comm.device().upload(values);
        DeviceBuffer spare = comm.device().allocate(ElementType.FLOAT32, values.length)) {
      DeviceView output = comm.size() == 1 ? spare : input;
      comm.allReduce(input, output, ReduceOp.SUM);
      check(output.toFloatArray(), values, comm.size());
      long[] nanos = new long[warmUp + calls];
      for (int call = 0; call < nanos.length; call++) {
        nanos[call] = timeOne(comm, input, output);
      }
      return Report.medianMicros(Arrays.copyOfRange(nanos, warmUp, nanos.length));
    }
  }

  private static long timeOne(Communicator comm, DeviceView input, DeviceView output) {
    long start = System.nanoTime();
    comm.allReduce(input, output, ReduceOp.SUM).await();
    return System.nanoTime() - start;
  }

  private static void check(float[] sums, float[] values, int ranks) {
    for (int i = 0; i < sums.length; i++) {
      if (sums[i] != values[i] * ranks) {
        throw new IllegalStateException(
            "Element %d is %s, not %s.".formatted(i, sums[i], values[i] * ranks));
      }
    }
  }
}
