package dev.lockstep.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Times a float32 sum allreduce, and prints rank 0's medians: of the host's time to start it, and
 * of that plus the wait for it.
 *
 * <p>Arguments: the ranks, then for each size {@code bytes:warm-up calls:timed calls:lone calls}.
 * One rank runs out of place, since in place it would have nothing to do; several run in place.
 *
 * <p>The JIT needs thousands of calls, which take minutes if ranks share a GPU. So each warm-up
 * call can follow some lone calls, which run the same code on a split that holds only this rank.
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
        int[] numbers = Arrays.stream(size.split(":", 4)).mapToInt(Integer::parseInt).toArray();
        double[] medians =
            job.run((comm, rows) -> time(comm, numbers[0], numbers[1], numbers[2], numbers[3]))
                .get(0);
        Report.print("start/" + numbers[0], medians[0]);
        Report.print("whole/" + numbers[0], medians[1]);
      }
    }
  }

  private static double[] time(Communicator comm, int bytes, int warmUp, int calls, int loneCalls) {
    Communicator alone = loneCalls == 0 ? comm : requireNonNull(comm.split(comm.rank(), 0));
    float[] values = new float[bytes / Float.BYTES];
    for (int i = 0; i < values.length; i++) {
      values[i] = i % 251 + 1;
    }
    try (DeviceBuffer input = comm.device().upload(values);
        DeviceBuffer spare = comm.device().allocate(ElementType.FLOAT32, values.length)) {
      DeviceView output = comm.size() == 1 ? spare : input;
      comm.allReduce(input, output, ReduceOp.SUM);
      check(output.toFloatArray(), values, comm.size());
      long[][] nanos = new long[2][calls];
      for (int call = 0; call < warmUp; call++) {
        for (int lone = 0; lone < loneCalls; lone++) {
          timeOne(alone, input, output, nanos, 0);
        }
        timeOne(comm, input, output, nanos, 0);
      }
      for (int call = 0; call < calls; call++) {
        timeOne(comm, input, output, nanos, call);
      }
      return new double[] {Report.medianMicros(nanos[0]), Report.medianMicros(nanos[1])};
    }
  }

  private static void timeOne(
      Communicator comm, DeviceView input, DeviceView output, long[][] nanos, int call) {
    long start = System.nanoTime();
    Work work = comm.allReduce(input, output, ReduceOp.SUM);
    nanos[0][call] = System.nanoTime() - start;
    work.await();
    nanos[1][call] = System.nanoTime() - start;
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
