package dev.lockstep.internal.ml.tree.ops;

/**
 * One feature's part of a node's histogram.
 *
 * @param column in the binned rows
 * @param firstBin its place among the node's bins
 */
public record Slot(Kind kind, int column, int bins, int firstBin) {
  /** How the bins are split. {@code trees.cu} has the same order. */
  public enum Kind {
    /** At a position: the bins up to it go left. */
    CONTINUOUS,
    /** The same, after sorting the categories by their rows' labels. */
    ORDERED,
    /** The categories whose bits are set in the position plus 1 go left. */
    UNORDERED,
    /** No feature: all rows are in one bin and go left, which gives a root its totals. */
    TOTAL
  }
}
