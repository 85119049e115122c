package dev.lockstep.internal.ml.features;

import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * The reader of one row's features after another. Any method may throw {@link
 * BadFeaturesException}. Not thread safe.
 */
public interface FeatureReader {
  /** Moves to a row, and returns false if its features are null. */
  boolean read(InternalRow row);

  int length();

  /** Returns whether Spark's vector would be sparse. */
  boolean isSparse();

  /** Returns the number of values, which is the length if the row is dense. */
  int entries();

  void copyValues(double[] target, int at);

  /** Copies a sparse row's indices, which ascend and are below its length. */
  void copyIndices(int[] target, int at);

  /** Returns a copy of the row's features. */
  default Vector toVector() {
    double[] values = new double[entries()];
    copyValues(values, 0);
    if (!isSparse()) {
      return new DenseVector(values);
    }
    int[] indices = new int[values.length];
    copyIndices(indices, 0);
    return new SparseVector(length(), indices, values);
  }
}
