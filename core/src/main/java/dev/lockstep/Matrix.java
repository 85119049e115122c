package dev.lockstep;

/**
 * A dense or sparse matrix in device memory, with arithmetic that runs on every backend. Like a
 * {@link DeviceView}, it only refers to memory and needs no closing. Any thread may call it. A
 * vector is a matrix with one column or one row, and a number is one with one of each.
 *
 * <pre>{@code
 * Matrix hidden = device.matrix(FLOAT32, x.rows(), weights.columns());
 * hidden.gemm(x, weights);
 * hidden.assign("(h, bias) -> max(h + bias, 0)", hidden, bias);
 * }</pre>
 *
 * <p>A method that computes overwrites the matrix that it is called on, which must be dense. It is
 * queued in order with the copies and collectives, and returns at once. The same call on the same
 * kind of device gives the same bits. A wrong shape or type is an {@link IllegalArgumentException}.
 */
@Experimental
public interface Matrix {
  /** Returns the type of the elements: FLOAT32, FLOAT64, INT32 or INT64. */
  ElementType type();

  /** Returns the number of rows. */
  int rows();

  /** Returns {@code count} rows, starting at {@code from}, which share this matrix's memory. */
  Matrix rows(int from, int count);

  /** Returns the number of columns. */
  int columns();

  /**
   * Returns {@code count} columns, starting at {@code from}, which share this matrix's memory. A
   * sparse matrix can be cut only between the rows that it stores.
   */
  Matrix columns(int from, int count);

  /** Returns the transpose, which shares this matrix's memory. */
  Matrix transpose();

  /** Returns whether it is in compressed sparse row (CSR) form, or is the transpose of that. */
  boolean isSparse();

  /**
   * Returns the elements row by row, for a copy or a collective. For a sparse matrix, it returns
   * the view from which that was made.
   *
   * @throws IllegalStateException if a dense matrix's rows do not lie one after the other
   */
  DeviceView values();

  /**
   * Returns where each stored row of a sparse matrix starts in {@link #values}, and the last ends.
   *
   * @throws IllegalStateException if the matrix is dense
   */
  DeviceView rowStarts();

  /**
   * Returns the column of each of a sparse matrix's {@link #values}.
   *
   * @throws IllegalStateException if the matrix is dense
   */
  DeviceView columnIndices();

  /** Waits for the earlier calls, and returns the elements row by row, whatever their type. */
  double[] toDoubleArray();

  /**
   * Sets each element to the value of an expression, which is compiled once on each executor and
   * runs as one kernel or loop.
   *
   * <pre>{@code
   * top.assign("z -> max(z)", z);                                 // top has one column
   * total.assign("(z, top) -> sum(exp(z - top))", z, top);
   * z.assign("(z, top, total, y) -> exp(z - top) / total - (column == y)", z, top, total, labels);
   * }</pre>
   *
   * <p>The expression is written like a Java lambda, with a name for each operand. It can use:
   *
   * <ul>
   *   <li>numbers, and {@code row} and {@code column}, which are the element's place from 0;
   *   <li>{@code + - * / % < <= > >= == != ! && || ?:}, where true is 1 and false is 0;
   *   <li>{@code abs signum floor ceil rint sqrt exp expm1 log log1p sin cos tanh pow min max}, as
   *       in {@link Math}, and {@code random(seed)}, which is uniform in [0, 1) and depends only on
   *       the seed and the element's place;
   *   <li>one reduction: {@code sum}, {@code min}, {@code max}, {@code argmin} or {@code argmax} of
   *       one argument. It runs along each row if this matrix has one column, along each column if
   *       it has one row, and over all elements if it has both. The last four pick the first NaN,
   *       or else the first of equals.
   * </ul>
   *
   * <p>It is computed in float32 if this matrix is FLOAT32 and no operand is FLOAT64, and otherwise
   * in float64. A sum is always added up in float64.
   *
   * @param operands for each name a {@link Number}, a dense matrix of any type, or a {@link
   *     DeviceView}, which counts as one column. A matrix with one row or one column is repeated to
   *     fit. An operand may be this matrix, but may not otherwise overlap it.
   */
  void assign(String expression, Object... operands);

  /** Sets every element to a value. */
  void fill(double value);

  /** Multiplies every element by a factor. */
  void scale(double factor);

  /** Adds {@code alpha} times a dense matrix of the same shape. */
  void axpy(double alpha, Matrix x);

  /**
   * Waits for the earlier calls, and returns the sum of the products with the elements of a dense
   * matrix of the same shape. To leave that on the device, {@link #assign} {@code "(x, y) -> sum(x
   * * y)"} to a matrix of one element.
   */
  double dot(Matrix other);

  /** Copies a dense or sparse matrix of the same shape, and converts it as a Java cast does. */
  void copyFrom(Matrix source);

  /** Sets this matrix to the product {@code a b}. */
  default void gemm(Matrix a, Matrix b) {
    gemm(1, a, b, 0);
  }

  /**
   * Sets this matrix to {@code alpha a b + beta this}. All three are FLOAT32, or all are FLOAT64.
   * One of {@code a} and {@code b} may be sparse, and neither may overlap this matrix. If {@code
   * beta} is 0, the old elements are not read.
   */
  void gemm(double alpha, Matrix a, Matrix b, double beta);

  /** The same as {@code gemm}, where {@code x} and this are vectors, each a row or a column. */
  void gemv(double alpha, Matrix a, Matrix x, double beta);

  /**
   * The same as {@code gemm(alpha, a, a.transpose(), beta)} for a dense {@code a}, with half the
   * work: it sets only the elements on and above the diagonal.
   */
  void syrk(double alpha, Matrix a, double beta);

  /**
   * Replaces this matrix with the {@code x} that solves {@code triangle x = this}.
   *
   * @param triangle dense and square, and of this matrix's type
   * @param upper whether to read the elements on and above its diagonal, or those on and below it
   */
  void trsm(Matrix triangle, boolean upper);
}
