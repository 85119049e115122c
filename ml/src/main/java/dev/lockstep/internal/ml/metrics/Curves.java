package dev.lockstep.internal.ml.metrics;

import static dev.lockstep.internal.ml.metrics.ScoreCounts.ENTRY;

import dev.lockstep.internal.ml.predictions.Predictions;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

/**
 * The curves of binary classifiers, as {@link ScoreCounts#points}. Bins run through the whole
 * curve, so the points do not depend on partitions, and are Spark's for an input of one partition.
 */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own jobs.
public final class Curves {
  private Curves() {}

  /** Makes what the driver needs of one range of a curve. */
  interface Digest extends Serializable {
    /** {@code all} is the {@link ScoreCounts#totals} of the whole curve. */
    double[] of(double[] points, double[] all);
  }

  /** Returns the first model's points, of which there are fewer than twice {@code bins}. */
  public static double[] points(Predictions predictions, int bins) {
    return digest(predictions, bins, (points, all) -> points).get(0).stream()
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }

  /** Returns, for each model, the digests of its ranges from the highest scores down. */
  static List<List<double[]>> digest(Predictions predictions, int bins, Digest digest) {
    int models = predictions.models();
    JavaPairRDD<Integer, double[]> batches =
        predictions
            .batches()
            .flatMapToPair(
                batch ->
                    IntStream.range(0, models)
                        .mapToObj(
                            model ->
                                new Tuple2<>(
                                    model,
                                    ScoreCounts.of(
                                        batch.values(model),
                                        batch.labels(),
                                        batch.weights(),
                                        batch.rows())))
                        .toList()
                        .iterator())
            .persist(StorageLevel.MEMORY_AND_DISK());
    try {
      ScoreRanges ranges = ScoreRanges.of(batches, models);
      List<double[]> digests = digests(ranges, bins, digest).collect();
      int each = ranges.perModel();
      return IntStream.range(0, models)
          .mapToObj(model -> digests.subList(model * each, (model + 1) * each))
          .toList();
    } finally {
      batches.unpersist(false);
    }
  }

  private static JavaRDD<double[]> digests(ScoreRanges ranges, int bins, Digest digest) {
    int each = ranges.perModel();
    // A range that is the whole curve needs no job to learn of the others.
    double[][] known =
        each == 1
            ? new double[0][]
            : ranges.counts().map(ScoreCounts::totals).collect().toArray(double[][]::new);
    return ranges
        .counts()
        .mapPartitionsWithIndex(
            (index, only) -> {
              double[] counts = only.next();
              int first = index / each * each;
              double[] all =
                  each == 1 ? ScoreCounts.totals(counts) : sum(known, first, first + each);
              double[] points = ScoreCounts.points(counts, sum(known, first, index), all, bins);
              return List.of(digest.of(points, all)).iterator();
            },
            false);
  }

  private static double[] sum(double[][] totals, int from, int to) {
    double[] sum = new double[ENTRY];
    for (int range = from; range < to; range++) {
      for (int i = 0; i < ENTRY; i++) {
        sum[i] += totals[range][i];
      }
    }
    return sum;
  }
}
