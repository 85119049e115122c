package dev.lockstep.internal.ml.metrics;

import static dev.lockstep.internal.ml.metrics.ScoreCounts.ENTRY;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/**
 * Each model's {@link ScoreCounts}, sorted across the cluster. Whole arrays are shuffled, and the
 * driver sees only a sample.
 *
 * @param counts one array in each partition: the first model's ranges from the highest scores down,
 *     then the next model's
 * @param perModel the number of ranges
 */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own jobs.
record ScoreRanges(JavaRDD<double[]> counts, int perModel) {
  /** A task for fewer entries costs more than it saves. */
  private static final int MIN_ENTRIES = 1 << 16;

  /** A task holds up to three copies of its entries. */
  private static final int MAX_ENTRIES = 1 << 20;

  /** One entry in this many is sampled, which gives the shortest range 16 samples. */
  private static final int STRIDE = 1 << 12;

  /** Takes the counts of each batch by their model. They are read twice, so persist them. */
  static ScoreRanges of(JavaPairRDD<Integer, double[]> batches, int models) {
    List<Tuple2<Integer, double[]>> samples =
        batches.mapPartitionsWithIndex(ScoreRanges::sample, false).collect();
    long entries = samples.stream().mapToLong(sample -> sample._2().length).sum() * STRIDE / models;
    long tasks = (batches.context().defaultParallelism() - 1L) / models + 1;
    int ranges = (int) Math.max(entries / MAX_ENTRIES + 1, Math.min(tasks, entries / MIN_ENTRIES));
    double[][] bounds = bounds(samples, models, ranges);
    return new ScoreRanges(
        batches
            .flatMapToPair(batch -> cut(batch._2(), bounds[batch._1()], batch._1() * ranges))
            .partitionBy(new HashPartitioner(models * ranges))
            .values()
            .mapPartitions(pieces -> List.of(merge(pieces)).iterator()),
        ranges);
  }

  /** Returns, for each model, the lowest score of each range but the last. */
  private static double[][] bounds(
      List<Tuple2<Integer, double[]>> samples, int models, int ranges) {
    double[][] bounds = new double[models][];
    Arrays.setAll(
        bounds,
        model -> {
          double[] sorted =
              samples.stream()
                  .filter(sample -> sample._1() == model)
                  .flatMapToDouble(sample -> Arrays.stream(sample._2()))
                  .sorted()
                  .toArray();
          return LongStream.range(1, sorted.length == 0 ? 1 : ranges)
              .mapToDouble(range -> sorted[(int) ((ranges - range) * sorted.length / ranges)])
              .toArray();
        });
    return bounds;
  }

  /**
   * Each batch starts at a random entry, or those that are alike would give the same few scores.
   */
  private static Iterator<Tuple2<Integer, double[]>> sample(
      int partition, Iterator<Tuple2<Integer, double[]>> batches) {
    SplittableRandom random = new SplittableRandom(partition);
    List<Tuple2<Integer, double[]>> samples = new ArrayList<>();
    batches.forEachRemaining(
        batch -> {
          double[] counts = batch._2();
          double[] scores =
              IntStream.iterate(
                      ENTRY * random.nextInt(STRIDE),
                      at -> at < counts.length,
                      at -> at + ENTRY * STRIDE)
                  .mapToDouble(at -> counts[at])
                  .toArray();
          if (scores.length > 0) {
            samples.add(new Tuple2<>(batch._1(), scores));
          }
        });
    return samples.iterator();
  }

  private static Iterator<Tuple2<Integer, double[]>> cut(
      double[] counts, double[] bounds, int firstPartition) {
    List<Tuple2<Integer, double[]>> pieces = new ArrayList<>();
    for (int range = 0, from = 0, to = 0; from < counts.length; range++, from = to) {
      while (to < counts.length
          && (range == bounds.length || Double.compare(counts[to], bounds[range]) >= 0)) {
        to += ENTRY;
      }
      if (to > from) {
        pieces.add(new Tuple2<>(firstPartition + range, Arrays.copyOfRange(counts, from, to)));
      }
    }
    return pieces.iterator();
  }

  /** A shuffle delivers in any order, which would change the last bits of the weights. */
  private static double[] merge(Iterator<double[]> pieces) {
    List<double[]> all = new ArrayList<>();
    pieces.forEachRemaining(all::add);
    all.sort(Arrays::compare);
    return ScoreCounts.merge(all);
  }
}
