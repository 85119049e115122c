package dev.lockstep.internal.ml.tree.ops;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.data.RankTiles;
import java.util.List;

/**
 * The steps over one rank's {@link BinnedRows}, on the CPU or on a GPU. None is collective. All
 * sums are integers, so their order does not matter. Not thread safe.
 */
public interface TreeOps extends AutoCloseable {
  // The words of a node in the table that addTree takes. The masks follow the nodes.
  int COLUMN = 0;
  int TEST = 1;
  int LEFT = 2;
  int NODE_WORDS = 3;

  /**
   * Fills the bins, the labels and the weights.
   *
   * @return the first feature that has a value outside its categories, or {@link Integer#MAX_VALUE}
   */
  int bin(RankTiles tiles, Binning binning);

  /** Returns how far any of the values is from the centre. */
  double largest(DeviceView values, double centre);

  /**
   * Lists each tree's rows from its start.
   *
   * @param counts for each row and then each tree, how often it was drawn; empty for once each
   */
  void list(DeviceView counts, long[] starts, DeviceView entries);

  /** Adds the rows of the batch's built nodes to their histograms. */
  void count(NodeBatch batch, DeviceView histograms);

  /**
   * Completes the other histograms, finds each node's best split, and if it gains anything, moves
   * the node's rows. It follows {@link #count} of the same batch.
   *
   * @param parents the histograms of the batch before
   */
  List<Choice> split(NodeBatch batch, DeviceView histograms, DeviceView parents);

  /**
   * Adds a tree to the margins, and sets the next tree's targets. With no tree, it sets the
   * first's.
   *
   * @param tree for each node: its column, or -1 for a leaf; the last bin that goes left, or else
   *     the complement of its mask's place; and the place of its left child, which the right one
   *     follows. A leaf's test holds the bits of what it adds.
   */
  void addTree(long[] tree, BoostingLoss loss);

  /**
   * Returns the sums of the weighted losses at this scale, of the rows that train and of those that
   * validate, and then the bits of the largest.
   */
  long[] losses(BoostingLoss loss, double scale);

  @Override
  default void close() {}
}
