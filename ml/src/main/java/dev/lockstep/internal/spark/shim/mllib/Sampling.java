package dev.lockstep.internal.spark.shim.mllib;

import java.util.Random;
import org.apache.spark.util.random.RandomSampler$;
import org.apache.spark.util.random.SamplingUtils;
import org.apache.spark.util.random.XORShiftRandom;

/** Spark's random numbers, which k-means needs to start from the same centres as MLlib. */
public final class Sampling {
  private Sampling() {}

  public static Random generator(long seed) {
    return new XORShiftRandom(seed);
  }

  /** Returns the fraction that {@code RDD.takeSample} keeps, without replacement. */
  public static double fractionFor(int sampleSize, long rows) {
    return SamplingUtils.computeFractionForSampleSize(sampleSize, rows, false);
  }

  /**
   * Returns whether {@code BernoulliSampler} draws gaps between rows, and not a number for each.
   */
  public static boolean drawsGaps(double fraction) {
    return fraction <= RandomSampler$.MODULE$.defaultMaxGapSamplingFraction();
  }

  /** Returns how many rows {@code GapSampling} passes over before the next that it keeps. */
  public static int gap(Random random, double fraction) {
    double draw = Math.max(random.nextDouble(), RandomSampler$.MODULE$.rngEpsilon());
    return (int) (Math.log(draw) / Math.log1p(-fraction));
  }
}
