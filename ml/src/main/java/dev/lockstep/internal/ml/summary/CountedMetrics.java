package dev.lockstep.internal.ml.summary;

import dev.lockstep.internal.ml.metrics.ClassCounts;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.mllib.evaluation.MulticlassMetrics;

/** The methods of MLlib's multiclass metrics that a summary calls, on counts that are known. */
final class CountedMetrics extends MulticlassMetrics {
  private final ClassCounts counts;

  CountedMetrics(JavaSparkContext spark, ClassCounts counts) {
    super(spark.<scala.Product>emptyRDD().rdd());
    this.counts = counts;
  }

  @Override
  public double[] labels() {
    return counts.labels();
  }

  @Override
  public double accuracy() {
    return counts.accuracy();
  }

  @Override
  public double precision(double label) {
    return counts.precision(label);
  }

  @Override
  public double recall(double label) {
    return counts.recall(label);
  }

  @Override
  public double falsePositiveRate(double label) {
    return counts.falsePositiveRate(label);
  }

  @Override
  public double fMeasure(double label, double beta) {
    return counts.fMeasure(label, beta);
  }

  @Override
  public double weightedPrecision() {
    return counts.weighted(counts::precision);
  }

  @Override
  public double weightedRecall() {
    return counts.weighted(counts::recall);
  }

  @Override
  public double weightedFalsePositiveRate() {
    return counts.weighted(counts::falsePositiveRate);
  }

  @Override
  public double weightedFMeasure(double beta) {
    return counts.weighted(label -> counts.fMeasure(label, beta));
  }
}
