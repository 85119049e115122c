package dev.lockstep.internal.ml.train;

import dev.lockstep.internal.spark.shim.mllib.Sampling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.stream.LongStream;

/** The rows that {@code RDD.takeSample} would draw, which depends only on the partitions' sizes. */
public final class RowSample {
  private RowSample() {}

  /** Returns the numbers of up to {@code count} different rows, counted through the partitions. */
  public static List<Long> draw(long[] partitionRows, int count, long seed) {
    Random random = new Random(seed);
    long rows = LongStream.of(partitionRows).sum();
    List<Long> sample = new ArrayList<>();
    if (count >= rows) {
      LongStream.range(0, rows).forEach(sample::add);
    }
    while (sample.size() < Math.min(count, rows)) {
      sample = thin(partitionRows, Sampling.fractionFor(count, rows), random.nextInt());
    }
    Collections.shuffle(sample, random);
    return sample.subList(0, Math.min(count, sample.size()));
  }

  /** The same with replacement, so always {@code count} numbers. There must be a row. */
  public static List<Long> drawWithReplacement(long[] partitionRows, int count, long seed) {
    Random random = new Random(seed);
    double fraction = Sampling.fractionWithReplacement(count, LongStream.of(partitionRows).sum());
    List<Long> sample = new ArrayList<>();
    while (sample.size() < count) {
      sample.clear();
      Random seeds = new Random(random.nextInt());
      long number = 0;
      for (long rows : partitionRows) {
        IntSupplier repeats = Sampling.repeats(fraction, seeds.nextLong());
        for (long end = number + rows; number < end; number++) {
          for (int times = repeats.getAsInt(); times > 0; times--) {
            sample.add(number);
          }
        }
      }
    }
    Collections.shuffle(sample, random);
    return sample.subList(0, count);
  }

  /**
   * Returns the rows that {@code RDD.sample} keeps. Spark's sampler would have to see every row.
   */
  public static List<Long> thin(long[] partitionRows, double fraction, long seed) {
    Random seeds = new Random(seed);
    List<Long> kept = new ArrayList<>();
    boolean byGaps = Sampling.drawsGaps(fraction);
    long first = 0;
    for (long rows : partitionRows) {
      Random random = Sampling.generator(seeds.nextLong());
      for (long row = 0; row < rows; row++) {
        row += byGaps ? Sampling.gap(random, fraction) : 0;
        if (byGaps ? row < rows : random.nextDouble() <= fraction) {
          kept.add(first + row);
        }
      }
      first += rows;
    }
    return kept;
  }
}
