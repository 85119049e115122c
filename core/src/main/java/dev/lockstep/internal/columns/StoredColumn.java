package dev.lockstep.internal.columns;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import java.io.Serializable;
import java.util.List;

/**
 * The form of a column in a block. A dense one is one buffer, row by row. A sparse one is three:
 * its values, where its rows start, and its column indices.
 *
 * @param width the length of its rows, or 0 if only a row could tell that and there is none
 * @param longestRow the most values in a sparse row
 */
public record StoredColumn(String name, ElementType type, int width, boolean sparse, int longestRow)
    implements Serializable {

  /** Returns the form of this column over two partitions. */
  public StoredColumn merge(StoredColumn other) {
    if (width == 0 || other.width == 0) {
      return width == 0 ? other : this;
    }
    checkWidth(other.width);
    if (sparse != other.sparse) {
      throw new IllegalArgumentException(
          "Column '%s' is sparse in one partition and dense in another. Choose with Columns.sparse() or dense()."
              .formatted(name));
    }
    return longestRow >= other.longestRow ? this : other;
  }

  /** Throws unless a row of this length fits. */
  public void checkWidth(int length) {
    if (length != width) {
      throw new IllegalArgumentException(
          "Column '%s' has rows of the lengths %d and %d. All must have the same length."
              .formatted(name, width, length));
    }
  }

  int buffers() {
    return sparse ? 3 : 1;
  }

  /** Returns the matrix over this column's buffers. */
  Matrix matrixOf(List<? extends DeviceView> buffers, int rows) {
    return sparse
        ? buffers.get(0).asSparseMatrix(buffers.get(1), buffers.get(2), width)
        : buffers.get(0).asMatrix(rows, width);
  }
}
