package dev.lockstep.benchmarks;

import static dev.lockstep.ElementType.FLOAT32;

import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.barrier.Columns;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.examples.NeuralNetwork;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Times a step of the example {@link NeuralNetwork}, with its share of setting the training up.
 *
 * <p>Arguments: the ranks, the features, and the steps of one timing.
 */
public final class NetworkStep {
  private static final long ROWS_PER_RANK = 65_536;
  private static final int TIMINGS = 5;

  private NetworkStep() {}

  public static void main(String[] args) {
    int ranks = Integer.parseInt(args[0]);
    int steps = Integer.parseInt(args[2]);
    String features =
        IntStream.range(0, Integer.parseInt(args[1]))
            .mapToObj("randn(%d)"::formatted)
            .collect(Collectors.joining(", ", "array(", ") x"));
    try (SparkSession spark =
        SparkSession.builder().appName("Lockstep NetworkStep").getOrCreate()) {
      Dataset<Row> points =
          spark
              .range(0, ROWS_PER_RANK * ranks, 1, ranks)
              .selectExpr(features)
              .selectExpr("x", "x[0] * x[1] > 0 y");
      Columns columns = Columns.of(FLOAT32, "x", "y").withState("score", FLOAT32, 1);
      try (ResidentData data = Lockstep.on(points).ranks(ranks).loadColumns(columns)) {
        Report.print("step", data.run((comm, shard) -> time(comm, shard, steps)).get(0));
      }
    }
  }

  private static double time(Communicator comm, Shard shard, int steps) {
    long[] nanos = new long[1 + TIMINGS];
    for (int i = 0; i < nanos.length; i++) {
      long start = System.nanoTime();
      double[] weights = NeuralNetwork.train(comm, shard, steps).toDoubleArray();
      nanos[i] = (System.nanoTime() - start) / steps;
      if (!Arrays.stream(weights).allMatch(Double::isFinite)) {
        throw new IllegalStateException("The training diverged.");
      }
    }
    return Report.medianMicros(Arrays.copyOfRange(nanos, 1, nanos.length));
  }
}
