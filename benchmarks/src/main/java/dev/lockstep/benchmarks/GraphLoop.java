package dev.lockstep.benchmarks;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Graph;
import dev.lockstep.Kernel;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Times a loop of 100 small kernels and allreduces on one rank, call by call and as a graph, each
 * with the wait for it. The allreduce is out of place, since in place it would have nothing to do.
 *
 * <p>Arguments: the ranks, which must be 1, the warm-up loops call by call, those as a graph, and
 * the timed loops.
 */
public final class GraphLoop {
  private static final int STEPS = 100;
  private static final int COUNT = 256;
  private static final String SOURCE =
      "extern \"C\" __global__ void step(const float* x, float* y) { y[threadIdx.x] ="
          + " x[threadIdx.x] + 1; }";

  private GraphLoop() {}

  public static void main(String[] args) {
    int ranks = Integer.parseInt(args[0]);
    int warmUp = Integer.parseInt(args[1]);
    int graphWarmUp = Integer.parseInt(args[2]);
    int loops = Integer.parseInt(args[3]);
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep GraphLoop"))) {
      LockstepJob<Integer> job =
          Lockstep.on(spark.parallelize(List.<Integer>of(), ranks)).ranks(ranks);
      double[] medians = job.run((comm, rows) -> time(comm, warmUp, graphWarmUp, loops)).get(0);
      Report.print("eager", medians[0]);
      Report.print("graph", medians[1]);
    }
  }

  private static double[] time(Communicator comm, int warmUp, int graphWarmUp, int loops) {
    Kernel kernel = comm.device().compile(SOURCE, "step").block(COUNT, 1, 1);
    try (DeviceBuffer x = comm.device().allocate(ElementType.FLOAT32, COUNT);
        DeviceBuffer y = comm.device().allocate(ElementType.FLOAT32, COUNT);
        Graph graph = comm.capture(() -> loop(comm, kernel, x, y))) {
      double eager = median(() -> loop(comm, kernel, x, y), warmUp, loops);
      double replayed = median(graph::launch, graphWarmUp, loops);
      float steps = x.toFloatArray()[COUNT - 1];
      if (steps != STEPS * (warmUp + graphWarmUp + 2f * loops)) {
        throw new IllegalStateException("The loops made %s steps in all.".formatted(steps));
      }
      return new double[] {eager, replayed};
    }
  }

  private static Work loop(Communicator comm, Kernel kernel, DeviceView x, DeviceView y) {
    for (int step = 1; ; step++) {
      kernel.launch(x, y);
      Work work = comm.allReduce(y, x, ReduceOp.SUM);
      if (step == STEPS) {
        return work;
      }
    }
  }

  private static double median(Supplier<Work> loop, int warmUp, int loops) {
    long[] nanos = new long[warmUp + loops];
    for (int i = 0; i < nanos.length; i++) {
      long start = System.nanoTime();
      loop.get().await();
      nanos[i] = System.nanoTime() - start;
    }
    return Report.medianMicros(Arrays.copyOfRange(nanos, warmUp, nanos.length));
  }
}
