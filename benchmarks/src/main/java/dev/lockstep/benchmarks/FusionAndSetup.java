package dev.lockstep.benchmarks;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Times a fused allreduce beside separate ones, and a new communicator's creation and first calls
 * with {@code lazySetupChannels} on and off. Arguments: the ranks, and the rounds of the first.
 */
public final class FusionAndSetup {
  private static final int BUFFERS = 100;
  private static final int FLOATS = 256;
  private static final int CREATIONS = 3;

  private FusionAndSetup() {}

  public static void main(String[] args) {
    int ranks = Integer.parseInt(args[0]);
    int rounds = Integer.parseInt(args[1]);
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep FusionAndSetup"))) {
      Lockstep.on(spark.parallelize(List.of(), ranks))
          .ranks(ranks)
          .run((comm, rows) -> measure(comm, rounds))
          .get(0)
          .forEach(
              (name, nanos) ->
                  Report.print(
                      name, Report.medianMicros(nanos.stream().mapToLong(time -> time).toArray())));
    }
  }

  private static Map<String, List<Long>> measure(Communicator comm, int rounds) {
    Map<String, List<Long>> times = new LinkedHashMap<>();
    BiConsumer<String, Runnable> time =
        (name, step) -> {
          comm.barrier();
          long start = System.nanoTime();
          step.run();
          times.computeIfAbsent(name, unused -> new ArrayList<>()).add(System.nanoTime() - start);
        };
    List<DeviceBuffer> buffers =
        Stream.generate(() -> comm.device().allocate(ElementType.FLOAT32, FLOATS))
            .limit(BUFFERS)
            .toList();
    for (int round = 0; round <= rounds; round++) {
      time.accept(
          "separate",
          () ->
              buffers.stream()
                  .map(buffer -> comm.allReduce(buffer, ReduceOp.SUM))
                  .toList()
                  .get(BUFFERS - 1)
                  .await());
      time.accept("fused", () -> comm.allReduceFused(buffers, ReduceOp.SUM).await());
    }
    for (int creation = 0; creation < 2 * CREATIONS; creation++) {
      int color = creation;
      String mode = creation % 2 == 0 ? "lazy" : "eager";
      Communicator[] made = new Communicator[1];
      time.accept(
          mode + "-creation",
          () ->
              made[0] =
                  Objects.requireNonNull(
                      comm.split(
                          color,
                          0,
                          Map.of("lazySetupChannels", Boolean.toString(mode.equals("lazy"))))));
      time.accept(
          mode + "-first-allReduce", () -> made[0].allReduce(buffers.get(0), ReduceOp.SUM).await());
      time.accept(
          mode + "-first-allToAll", () -> made[0].allToAll(buffers.get(0), buffers.get(1)).await());
    }
    buffers.forEach(DeviceBuffer::close);
    return times;
  }
}
