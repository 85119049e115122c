package dev.lockstep.internal.learn;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.spark.util.random.RandomSampler$;
import org.apache.spark.util.random.SamplingUtils;
import org.apache.spark.util.random.XORShiftRandom;

/** The rows that {@code RDD.takeSample} would draw, which depends only on the partitions' sizes. */
final class RowSample {
  private RowSample() {}

  /** Returns the numbers of up to {@code count} different rows, counted through the partitions. */
  static List<Long> draw(long[] partitionRows, int count, long seed) {
    Random random = new Random(seed);
    long rows = LongStream.of(partitionRows).sum();
    List<Long> sample = new ArrayList<>();
    if (count >= rows) {
      LongStream.range(0, rows).forEach(sample::add);
    }
    while (sample.size() < Math.min(count, rows)) {
      sample =
          thin(
              partitionRows,
              SamplingUtils.computeFractionForSampleSize(count, rows, false),
              random.nextInt());
    }
    Collections.shuffle(sample, random);
    return sample.subList(0, Math.min(count, sample.size()));
  }

  /** Draws as Spark's BernoulliSampler does, but that has to be asked about every row. */
  private static List<Long> thin(long[] partitionRows, double fraction, long seed) {
    Random seeds = new Random(seed);
    List<Long> kept = new ArrayList<>();
    boolean byGaps = fraction <= RandomSampler$.MODULE$.defaultMaxGapSamplingFraction();
    long first = 0;
    for (long rows : partitionRows) {
      Random random = new XORShiftRandom(seeds.nextLong());
      for (long row = 0; row < rows; row++) {
        row += byGaps ? gap(random, fraction) : 0;
        if (byGaps ? row < rows : random.nextDouble() <= fraction) {
          kept.add(first + row);
        }
      }
      first += rows;
    }
    return kept;
  }

  /** Returns how many rows to pass over before the next that is kept. */
  private static int gap(Random random, double fraction) {
    double draw = Math.max(random.nextDouble(), RandomSampler$.MODULE$.rngEpsilon());
    return (int) (Math.log(draw) / Math.log1p(-fraction));
  }
}
