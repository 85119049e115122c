package dev.lockstep.internal.learn;

import dev.lockstep.internal.spark.ScalaBridge;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.spark.util.random.BernoulliSampler;
import org.apache.spark.util.random.SamplingUtils;

/** The rows that {@code RDD.takeSample} would draw, which depends only on the partitions' sizes. */
final class RowSample {
  private RowSample() {}

  /** Returns the numbers of up to {@code count} different rows. */
  static List<Long> draw(Table table, int count, long seed) {
    Random random = new Random(seed);
    long rows = table.tally().rows();
    List<Long> sample = new ArrayList<>();
    if (count >= rows) {
      LongStream.range(0, rows).forEach(sample::add);
    }
    while (sample.size() < Math.min(count, rows)) {
      sample =
          thin(
              table,
              SamplingUtils.computeFractionForSampleSize(count, rows, false),
              random.nextInt());
    }
    Collections.shuffle(sample, random);
    return sample.subList(0, Math.min(count, sample.size()));
  }

  private static List<Long> thin(Table table, double fraction, long seed) {
    Random seeds = new Random(seed);
    List<Long> kept = new ArrayList<>();
    for (int partition = 0; partition < table.partitions(); partition++) {
      BernoulliSampler<Object> sampler = new BernoulliSampler<>(fraction, ScalaBridge.anyTag());
      sampler.setSeed(seeds.nextLong());
      for (long row = table.firstRow(partition); row < table.firstRow(partition + 1); row++) {
        if (sampler.sample() > 0) {
          kept.add(row);
        }
      }
    }
    return kept;
  }
}
