package dev.lockstep.internal.spark.shim.mllib;

import java.util.Random;
import java.util.function.IntSupplier;
import org.apache.spark.util.random.PoissonSampler;
import org.apache.spark.util.random.RandomSampler$;
import org.apache.spark.util.random.SamplingUtils;
import org.apache.spark.util.random.XORShiftRandom;

/** Spark's random numbers, from which the estimators start where MLlib's do. */
public final class Sampling {
  private Sampling() {}

  public static Random generator(long seed) {
    return new XORShiftRandom(seed);
  }

  /** Returns the fraction that {@code RDD.takeSample} keeps, without replacement. */
  public static double fractionFor(int sampleSize, long rows) {
    return SamplingUtils.computeFractionForSampleSize(sampleSize, rows, false);
  }

  /** The same with replacement. */
  public static double fractionWithReplacement(int sampleSize, long rows) {
    return SamplingUtils.computeFractionForSampleSize(sampleSize, rows, true);
  }

  /**
   * Returns how often {@code RDD.sample} with replacement takes each of a partition's rows in turn.
   */
  public static IntSupplier repeats(double fraction, long seed) {
    PoissonSampler<Object> sampler = new PoissonSampler<>(fraction);
    sampler.setSeed(seed);
    return sampler::sample;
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

  /** Returns the generator from which ALS starts the factors of one block of ids. */
  public static Random blockGenerator(long seed, int block) {
    return generator(scala.util.hashing.package$.MODULE$.byteswap64(seed ^ block));
  }
}
