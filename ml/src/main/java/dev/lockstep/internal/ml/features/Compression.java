package dev.lockstep.internal.ml.features;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.SparseVector;

/**
 * Tells whether {@code Vector.compressed} gives a sparse vector. Spark's versions differ in that,
 * so it asks Spark, but only where no earlier answer decides. Not thread safe.
 */
final class Compression {
  private int length = -1;
  private int mostSparse;
  private int leastDense;

  boolean isSparse(int vectorLength, int nonZeros) {
    if (vectorLength != length) {
      length = vectorLength;
      mostSparse = -1;
      leastDense = Integer.MAX_VALUE;
    }
    if (nonZeros > mostSparse && nonZeros < leastDense) {
      ask(nonZeros);
    }
    return nonZeros <= mostSparse;
  }

  private void ask(int nonZeros) {
    double[] ones = new double[nonZeros];
    Arrays.fill(ones, 1);
    int[] indices = IntStream.range(0, nonZeros).toArray();
    if (new SparseVector(length, indices, ones).compressed() instanceof SparseVector) {
      mostSparse = nonZeros;
    } else {
      leastDense = nonZeros;
    }
  }
}
