package dev.lockstep.internal.spi.math;

import dev.lockstep.ElementType;

/**
 * The layout of a matrix in compressed sparse row form, or of the transpose of one. Nothing has
 * checked the indices, so a backend must leave out the entries that they put out of bounds.
 *
 * @param values the address of the values
 * @param columnIndices the address of an int for each value
 * @param rowStarts the address of an int for each stored row, and one more
 * @param entries the number of values
 */
public record Sparse(
    long values,
    long columnIndices,
    long rowStarts,
    int entries,
    ElementType type,
    int rows,
    int columns,
    boolean transposed)
    implements Layout {
  @Override
  public Sparse transpose() {
    return new Sparse(values, columnIndices, rowStarts, entries, type, columns, rows, !transposed);
  }

  /** Returns a range of the rows of a matrix that is not transposed. */
  public Sparse part(int row, int count) {
    long starts = rowStarts + (long) row * Integer.BYTES;
    return new Sparse(values, columnIndices, starts, entries, type, count, columns, false);
  }
}
