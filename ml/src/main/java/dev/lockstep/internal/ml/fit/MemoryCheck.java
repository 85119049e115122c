package dev.lockstep.internal.ml.fit;

import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.RankMemory;
import dev.lockstep.internal.spark.shim.mllib.Sizes;
import dev.lockstep.internal.spark.shim.mllib.StorageMemory;
import java.io.Serializable;
import org.apache.spark.SparkEnv;

/**
 * The check of one fit's footprint against the limits of Java and Spark, on the driver and on each
 * rank.
 *
 * @param fit unique to this fit
 * @param local whether the ranks run in the driver's JVM
 */
public record MemoryCheck(String fit, boolean local) implements Serializable {
  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;
  private static final String MAX_RESULT_SIZE = "spark.driver.maxResultSize";
  private static final String DRIVER_MEMORY = "spark.driver.memory";

  private static final HeapBudget HEAP =
      new HeapBudget(Runtime.getRuntime().maxMemory(), StorageMemory::onHeapUsed);

  public HeapBudget.Reservation onDriver(Footprint footprint) {
    if (footprint.longestArray() > MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          "%s needs an array of %.0f numbers, but Java's hold fewer than 2^31. Make it smaller: %s."
              .formatted(footprint.what(), footprint.longestArray(), footprint.fix()));
    }
    checkResult(footprint, footprint.result());
    return HEAP.reserve(
        fit, HeapBudget.Place.DRIVER, footprint.onDriver(local), footprint, DRIVER_MEMORY);
  }

  /** Returns the limits of a rank that holds this reservation. */
  RankMemory during(Footprint footprint, HeapBudget.Reservation heap) {
    return new RankMemory() {
      @Override
      public void reserveHeap(double bytes) {
        heap.grow(bytes);
      }

      @Override
      public void checkResult(double bytes) {
        MemoryCheck.checkResult(footprint, bytes);
      }
    };
  }

  private static void checkResult(Footprint footprint, double bytes) {
    if (bytes > MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          "%s has a result of %s, but a task can return at most 2 GiB. Make it smaller: %s."
              .formatted(footprint.what(), Sizes.format((long) bytes), footprint.fix()));
    }
    long limit = SparkEnv.get().conf().getSizeAsBytes(MAX_RESULT_SIZE, "1g");
    if (limit > 0 && bytes > limit) {
      throw new IllegalArgumentException(
          "%s has a result of %s, but the driver accepts %s. Raise %s, or %s."
              .formatted(
                  footprint.what(),
                  Sizes.format((long) bytes),
                  Sizes.format(limit),
                  MAX_RESULT_SIZE,
                  footprint.fix()));
    }
  }

  public HeapBudget.Reservation onRank(Footprint footprint, int rank, double scratch) {
    return HEAP.reserve(
        fit,
        HeapBudget.Place.EXECUTOR,
        footprint.onRank(rank, scratch),
        footprint,
        local ? DRIVER_MEMORY : "spark.executor.memory");
  }
}
