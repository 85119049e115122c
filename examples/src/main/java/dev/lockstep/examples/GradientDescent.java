package dev.lockstep.examples;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Fits a linear model. All steps run inside one stage: each costs one allreduce, where {@code
 * treeReduce} and {@code broadcast} would cost a Spark job.
 */
public final class GradientDescent {
  private static final double[] TRUE_WEIGHTS = {2, -3, 0.5, 1.5};
  private static final int FEATURES = TRUE_WEIGHTS.length;
  private static final int ROWS = 20_000;
  private static final int STEPS = 100;
  private static final double RATE = 0.3;

  private GradientDescent() {}

  public static void main(String[] args) {
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep GradientDescent"))) {
      JavaRDD<double[]> data =
          spark
              .parallelize(IntStream.range(0, ROWS).boxed().toList())
              .map(GradientDescent::randomRow);
      List<double[]> byRank = Lockstep.on(data).run(GradientDescent::train);
      System.out.println("true weights:   " + show(TRUE_WEIGHTS));
      System.out.println(
          "fitted weights: " + show(byRank.get(0)) + " on " + byRank.size() + " rank(s)");
    }
  }

  private static double[] train(Communicator comm, Iterator<double[]> input) {
    List<double[]> rows = new ArrayList<>();
    input.forEachRemaining(rows::add);
    long[] total = {rows.size()};
    comm.allReduce(total, ReduceOp.SUM);

    // Rank 0 draws the start. From then on all ranks get the same gradient, so they stay equal.
    double[] weights =
        comm.rank() == 0 ? new Random().doubles(FEATURES).toArray() : new double[FEATURES];
    comm.broadcast(weights, 0);

    try (DeviceBuffer buffer = comm.device().allocate(ElementType.FLOAT64, FEATURES)) {
      for (int step = 0; step < STEPS; step++) {
        double[] gradient = gradient(rows, weights);
        buffer.copyFrom(gradient);
        comm.allReduce(buffer, ReduceOp.SUM);
        buffer.copyTo(gradient);
        for (int i = 0; i < FEATURES; i++) {
          weights[i] -= RATE * gradient[i] / total[0];
        }
      }
    }
    return weights;
  }

  /** Returns the gradient of half the squared error. A row is its features, then its label. */
  private static double[] gradient(List<double[]> rows, double[] weights) {
    double[] gradient = new double[FEATURES];
    for (double[] row : rows) {
      double error = predict(row, weights) - row[FEATURES];
      for (int i = 0; i < FEATURES; i++) {
        gradient[i] += error * row[i];
      }
    }
    return gradient;
  }

  private static double predict(double[] row, double[] weights) {
    double sum = 0;
    for (int i = 0; i < FEATURES; i++) {
      sum += row[i] * weights[i];
    }
    return sum;
  }

  private static double[] randomRow(int seed) {
    SplittableRandom random = new SplittableRandom(seed);
    double[] row = new double[FEATURES + 1];
    Arrays.setAll(row, i -> random.nextGaussian());
    row[FEATURES] = predict(row, TRUE_WEIGHTS) + 0.01 * random.nextGaussian();
    return row;
  }

  private static String show(double[] weights) {
    return Arrays.stream(weights)
        .mapToObj(weight -> String.format(Locale.ROOT, "%.2f", weight))
        .toList()
        .toString();
  }
}
