package dev.lockstep.examples;

import dev.lockstep.BlockSink;
import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Kernel;
import dev.lockstep.ReduceOp;
import dev.lockstep.Shard;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.Iterator;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Boosts stumps over resident data. The rows are binned and loaded once; each round then builds
 * histograms of the residuals on every rank, adds them up with one allreduce, and picks a split.
 */
public final class TreeHistograms {
  private static final int FEATURES = 8;
  private static final int BINS = 32;
  private static final int BLOCK_ROWS = 16_384;
  private static final int ROUNDS = 3;

  /** A thread for each row. A bin of the histogram is the sum of its residuals, and their count. */
  private static final String KERNEL =
      """
      __global__ void histogram(const signed char *bins, const double *labels, long long rows,
                                const double *model, double *histogram) {
        long long row = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        if (row >= rows) return;
        double residual = labels[row];
        for (int f = 0; f < FEATURES; f++) residual -= model[f * BINS + bins[row * FEATURES + f]];
        for (int f = 0; f < FEATURES; f++) {
          double *bin = histogram + 2 * (f * BINS + bins[row * FEATURES + f]);
          atomicAdd(bin, residual);
          atomicAdd(bin + 1, 1.0);
        }
      }
      """;

  /**
   * It adds {@code left} to the rows whose feature is below {@code bin}, and else {@code right}.
   */
  private record Stump(int feature, int bin, double left, double right, double gain) {}

  private TreeHistograms() {}

  public static void main(String[] args) {
    try (JavaSparkContext spark =
            new JavaSparkContext(new SparkConf().setAppName("Lockstep TreeHistograms"));
        ResidentData data =
            Lockstep.on(
                    spark
                        .parallelize(IntStream.range(0, 100_000).boxed().toList(), 4)
                        .map(TreeHistograms::randomRow))
                .load(TreeHistograms::load)) {
      // By feature and bin, what the stumps so far add to a prediction.
      double[] model = new double[FEATURES * BINS];
      for (int round = 0; round < ROUNDS; round++) {
        Stump stump = bestSplit(data.run((comm, shard) -> histogram(comm, shard, model)).get(0));
        for (int bin = 0; bin < BINS; bin++) {
          model[stump.feature * BINS + bin] += bin < stump.bin ? stump.left : stump.right;
        }
        System.out.printf(
            Locale.ROOT,
            "round %d splits feature %d at %.2f%n",
            round,
            stump.feature,
            (double) stump.bin / BINS);
      }
    }
  }

  /** A block is a byte for each feature of its rows, and their labels. */
  private static void load(Iterator<double[]> rows, BlockSink sink) {
    ByteBuffer bins = ByteBuffer.allocate(BLOCK_ROWS * FEATURES);
    DoubleBuffer labels = DoubleBuffer.allocate(BLOCK_ROWS);
    while (rows.hasNext()) {
      double[] row = rows.next();
      for (int f = 0; f < FEATURES; f++) {
        bins.put((byte) (row[f] * BINS));
      }
      labels.put(row[FEATURES]);
      if (!labels.hasRemaining() || !rows.hasNext()) {
        sink.add(bins.flip(), labels.flip());
        bins.clear();
        labels.clear();
      }
    }
  }

  private static double[] histogram(Communicator comm, Shard shard, double[] model) {
    Device device = comm.device();
    double[] sums = new double[2 * model.length];
    if (device.backend().equals("cpu")) {
      shard.forEachBlock(
          block ->
              addOnHost(
                  block.buffer(0).toByteArray(), block.buffer(1).toDoubleArray(), model, sums));
    }
    try (DeviceBuffer histogram = device.upload(sums);
        DeviceBuffer onDevice = device.upload(model)) {
      if (!device.backend().equals("cpu")) {
        Kernel kernel =
            device.compile(KERNEL, "histogram", "-DFEATURES=" + FEATURES, "-DBINS=" + BINS);
        shard.forEachBlock(
            block -> {
              long rows = block.buffer(1).count();
              kernel
                  .threads(rows)
                  .launch(block.buffer(0), block.buffer(1), rows, onDevice, histogram);
            });
      }
      comm.allReduce(histogram, ReduceOp.SUM);
      return histogram.toDoubleArray();
    }
  }

  private static void addOnHost(byte[] bins, double[] labels, double[] model, double[] histogram) {
    for (int row = 0; row < labels.length; row++) {
      double residual = labels[row];
      for (int f = 0; f < FEATURES; f++) {
        residual -= model[f * BINS + bins[row * FEATURES + f]];
      }
      for (int f = 0; f < FEATURES; f++) {
        histogram[2 * (f * BINS + bins[row * FEATURES + f])] += residual;
        histogram[2 * (f * BINS + bins[row * FEATURES + f]) + 1]++;
      }
    }
  }

  private static Stump bestSplit(double[] histogram) {
    Stump best = new Stump(0, 0, 0, 0, 0);
    for (int f = 0; f < FEATURES; f++) {
      for (int split = 1; split < BINS; split++) {
        double[] sides = new double[4];
        for (int bin = 0; bin < BINS; bin++) {
          sides[bin < split ? 0 : 2] += histogram[2 * (f * BINS + bin)];
          sides[bin < split ? 1 : 3] += histogram[2 * (f * BINS + bin) + 1];
        }
        double left = sides[0] / sides[1];
        double right = sides[2] / sides[3];
        double gain = left * sides[0] + right * sides[2];
        best = gain > best.gain ? new Stump(f, split, left, right, gain) : best;
      }
    }
    return best;
  }

  /** Returns features from 0 to 1, and then a label that steps up in three of them. */
  private static double[] randomRow(int seed) {
    double[] row = new SplittableRandom(seed).doubles(FEATURES + 1).toArray();
    row[FEATURES] += (row[2] < 0.5 ? 0 : 8) + (row[5] < 0.25 ? 0 : 4) + (row[0] < 0.75 ? 0 : 2);
    return row;
  }
}
