package dev.lockstep.internal.spi.math;

import dev.lockstep.ElementType;

/**
 * The layout of a dense matrix: row-major, or column-major if it is transposed.
 *
 * @param stride the elements from the start of one stored row to that of the next
 */
public record Dense(
    long address, ElementType type, int rows, int columns, int stride, boolean transposed)
    implements Layout, Operand {
  @Override
  public Dense transpose() {
    return new Dense(address, type, columns, rows, stride, !transposed);
  }

  /** Returns the layout of the same memory that is not transposed. */
  public Dense stored() {
    return transposed ? transpose() : this;
  }

  public Dense part(int row, int rowCount, int column, int columnCount) {
    return new Dense(at(row, column), type, rowCount, columnCount, stride, transposed);
  }

  /** Returns the address of an element. */
  public long at(int row, int column) {
    return address + row * rowBytes() + column * columnBytes();
  }

  /** Returns the distance from an element to the one below it. */
  public long rowBytes() {
    return (transposed ? 1L : stride) * type.bytes();
  }

  /** Returns the distance from an element to the one on its right. */
  public long columnBytes() {
    return (transposed ? stride : 1L) * type.bytes();
  }

  /** Returns whether loops are faster down its columns than along its rows. */
  public boolean runsDown() {
    return columns == 1 || (transposed && rows > 1);
  }

  /** Returns the address after its last element. */
  public long end() {
    return isEmpty() ? address : at(rows - 1, columns - 1) + type.bytes();
  }

  /** Returns whether each element is the one at the same place of another matrix. */
  public boolean isSameAs(Dense other) {
    return address == other.address
        && type == other.type
        && rows == other.rows
        && columns == other.columns
        && (rows == 1 || rowBytes() == other.rowBytes())
        && (columns == 1 || columnBytes() == other.columnBytes());
  }

  /**
   * Returns whether two matrices may share memory. It is exact for parts of one matrix, whose
   * columns interleave without touching.
   */
  public boolean overlaps(Dense other) {
    if (Math.max(address, other.address) >= Math.min(end(), other.end())) {
      return false;
    }
    Dense ours = stored();
    Dense theirs = other.stored();
    long period = ours.rowBytes();
    if (period != theirs.rowBytes()) {
      return true;
    }
    long offset = Math.floorMod(other.address - address, period);
    return offset < ours.columns * ours.columnBytes()
        || offset + theirs.columns * theirs.columnBytes() > period;
  }
}
