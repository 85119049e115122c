package dev.lockstep;

/**
 * A typed range of device memory, borrowed from a {@link DeviceBuffer}. It needs no closing, and
 * throws {@link IllegalStateException} if used after its buffer is closed. Any thread may call it.
 *
 * <p>Copies are ordered with the collectives. A read waits for the earlier calls and throws if one
 * failed, so it needs no {@link Work#await()} before it. The other side of a copy must have this
 * view's type and length: take a {@link #view} to copy a part.
 */
public interface DeviceView {
  /** Returns the type of the elements. */
  ElementType type();

  /** Returns the number of elements. */
  long count();

  /** Returns the {@code count} elements from {@code offset}, which share this view's memory. */
  DeviceView view(long offset, long count);

  /**
   * Returns the same bytes as elements of another type. The view's start and length in bytes must
   * be multiples of that type's size.
   */
  DeviceView reinterpret(ElementType type);

  /**
   * Returns the address of the first element, for another library, after waiting for the calls made
   * on the buffer so far. It is valid until the buffer is closed. The memory is freed only after
   * the work on the task's open {@link DeviceStream}s; any other use must have ended before the
   * close.
   */
  long address();

  /** Returns the elements as a dense matrix, row by row. There must be rows times columns. */
  @Experimental
  default Matrix asMatrix(int rows, int columns) {
    throw new UnsupportedOperationException(getClass().getName() + " lacks asMatrix().");
  }

  /**
   * Returns the elements as the values of a matrix in compressed sparse row (CSR) form. The indices
   * are on the device, so they are not checked: entries that lie outside the matrix or this view
   * are left out.
   *
   * @param rowStarts INT32: where each row starts in this view, and then where the last ends
   * @param columnIndices INT32: the column of each value. A row may have each column only once.
   */
  @Experimental
  default Matrix asSparseMatrix(DeviceView rowStarts, DeviceView columnIndices, int columns) {
    throw new UnsupportedOperationException(getClass().getName() + " lacks asSparseMatrix().");
  }

  /**
   * Waits for the calls made on the buffer so far, and opens the elements for reading and writing
   * in Java. The view must be shorter than 2 GiB.
   */
  @Experimental
  default Mapping map() {
    throw new UnsupportedOperationException(getClass().getName() + " lacks map().");
  }

  /** Like {@link #map}, for reading only. Such mappings may overlap each other. */
  @Experimental
  default Mapping mapReadOnly() {
    throw new UnsupportedOperationException(getClass().getName() + " lacks mapReadOnly().");
  }

  /** Overwrites the elements from a view that does not overlap this one. */
  void copyFrom(DeviceView source);

  /** Overwrites the elements. The array may be changed as soon as this returns. */
  void copyFrom(double[] source);

  /** Overwrites the elements. The array may be changed as soon as this returns. */
  void copyFrom(float[] source);

  /** Overwrites the elements. The array may be changed as soon as this returns. */
  void copyFrom(long[] source);

  /** Overwrites the elements. The array may be changed as soon as this returns. */
  void copyFrom(int[] source);

  /** Overwrites the elements. The array may be changed as soon as this returns. */
  void copyFrom(byte[] source);

  /** Reads the elements into an array. */
  void copyTo(double[] target);

  /** Reads the elements into an array. */
  void copyTo(float[] target);

  /** Reads the elements into an array. */
  void copyTo(long[] target);

  /** Reads the elements into an array. */
  void copyTo(int[] target);

  /** Reads the elements into an array. */
  void copyTo(byte[] target);

  /** Reads {@link ElementType#FLOAT64} elements into a new array. */
  double[] toDoubleArray();

  /** Reads {@link ElementType#FLOAT32} or smaller reals into a new array. */
  float[] toFloatArray();

  /** Reads 64-bit integers into a new array. */
  long[] toLongArray();

  /** Reads 32-bit integers into a new array. */
  int[] toIntArray();

  /** Reads 8-bit integers into a new array. */
  byte[] toByteArray();
}
