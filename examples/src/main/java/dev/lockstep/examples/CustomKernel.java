package dev.lockstep.examples;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Keeps numbers on the device in one job, and runs a kernel of its own over them in the next two.
 */
public final class CustomKernel {
  private static final String NUMBERS = "numbers";
  private static final String SOURCE =
      """
      __global__ void addPowers(const double* numbers, long long count, int power, double* total) {
        long long i = blockIdx.x * (long long) blockDim.x + threadIdx.x;
        if (i < count) {
          double product = 1;
          for (int k = 0; k < power; k++) product *= numbers[i];
          atomicAdd(total, product);
        }
      }
      """;

  private CustomKernel() {}

  public static void main(String[] args) {
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep CustomKernel"))) {
      LockstepJob<Integer> job =
          Lockstep.on(spark.parallelize(IntStream.rangeClosed(1, 1000).boxed().toList()));
      job.foreach(CustomKernel::load);
      System.out.println(
          "The squares of 1 to 1000 add up to "
              + job.run((comm, rows) -> sumOfPowers(comm, 2)).get(0));
      System.out.println(
          "The cubes of 1 to 1000 add up to "
              + job.run((comm, rows) -> sumOfPowers(comm, 3)).get(0));
      job.foreach((comm, rows) -> comm.device().drop(NUMBERS));
    }
  }

  private static void load(Communicator comm, Iterator<Integer> rows) {
    DoubleStream.Builder numbers = DoubleStream.builder();
    rows.forEachRemaining(numbers::add);
    comm.device().keep(NUMBERS, comm.device().upload(numbers.build().toArray()));
  }

  private static long sumOfPowers(Communicator comm, int power) {
    Device device = comm.device();
    DeviceView numbers =
        device
            .kept(NUMBERS)
            .orElseThrow(
                () -> new IllegalStateException("This executor is new, and has no numbers."));
    try (DeviceBuffer total = device.allocate(ElementType.FLOAT64, 1)) {
      if (!device.backend().equals("cpu")) {
        // The second job finds the kernel compiled.
        device
            .compile(SOURCE, "addPowers")
            .threads(numbers.count())
            .launch(numbers, numbers.count(), power, total);
      } else {
        total.copyFrom(
            new double[] {
              Arrays.stream(numbers.toDoubleArray()).map(x -> Math.pow(x, power)).sum()
            });
      }
      comm.allReduce(total, ReduceOp.SUM);
      return (long) total.toDoubleArray()[0];
    }
  }
}
