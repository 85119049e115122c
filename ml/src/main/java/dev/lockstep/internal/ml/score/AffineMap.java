package dev.lockstep.internal.ml.score;

import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.Vector;

/** A matrix times the row, plus offsets: PCA's projection, or the margins of several classes. */
public final class AffineMap extends MatrixFunction<Vector> {
  private static final long serialVersionUID = 1;

  private final DenseMatrix weights;
  private final double[] offsets;
  private final RowFunction<Vector> ofOneRow;

  /** {@code ofOneRow} is Spark's way to compute the same. */
  public AffineMap(DenseMatrix weights, double[] offsets, RowFunction<Vector> ofOneRow) {
    this.weights = weights;
    this.offsets = offsets;
    this.ofOneRow = ofOneRow;
  }

  /** Returns the map without offsets. */
  public static AffineMap linear(DenseMatrix weights) {
    return new AffineMap(weights, new double[weights.numRows()], row -> weights.multiply(row));
  }

  @Override
  public Vector apply(Vector row) {
    return ofOneRow.apply(row);
  }

  @Override
  public int outputs() {
    return weights.numRows();
  }

  @Override
  public int features() {
    return weights.numCols();
  }

  @Override
  DenseMatrix weights() {
    return weights;
  }

  @Override
  public Vector fromProducts(double[] products, int from, double rowLength) {
    double[] values = new double[offsets.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = products[from + i] + offsets[i];
    }
    return new DenseVector(values);
  }
}
