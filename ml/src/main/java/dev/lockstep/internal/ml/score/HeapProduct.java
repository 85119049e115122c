package dev.lockstep.internal.ml.score;

import dev.ludovic.netlib.blas.BLAS;
import org.apache.spark.ml.linalg.DenseMatrix;

/** The product by Spark's BLAS, which needs no device and so no task. */
record HeapProduct(DenseMatrix weights) implements Product {
  @Override
  public void multiply(double[] rows, int count, double[] products) {
    int outputs = weights.numRows();
    int features = weights.numCols();
    boolean byRows = weights.isTransposed();
    BLAS.getInstance()
        .dgemm(
            byRows ? "T" : "N",
            "N",
            outputs,
            count,
            features,
            1,
            weights.values(),
            byRows ? features : outputs,
            rows,
            features,
            0,
            products,
            outputs);
  }
}
