package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.Slot;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node of a tree that is being grown. All but its range of entries is the same on every rank. */
final class GrowingNode {
  /** A variance below this share of the mean square is rounding. */
  private static final double ROUNDING = 8 * Math.ulp(1.0);

  final int tree;
  final int depth;

  // Its entries, as NodeBatch.Node has them.
  final long start;
  final long target;
  final long size;

  final long[] totals;
  private final long[] moments;

  List<Slot> slots = List.of();
  @Nullable GrowingNode sibling;
  boolean isRight;

  /** The number of the batch that had its parent, and the parent's place in that. */
  long parentBatch = -1;

  long parentBin;
  long batch = -1;
  long firstBin;

  /** Null until it has been searched. */
  @Nullable Choice choice;

  List<GrowingNode> children = List.of();

  GrowingNode(
      int tree, int depth, long start, long target, long size, long[] totals, long[] moments) {
    this.tree = tree;
    this.depth = depth;
    this.start = start;
    this.target = target;
    this.size = size;
    this.totals = totals;
    this.moments = moments;
  }

  /** Returns the node of the rows that went left. */
  GrowingNode left(Choice split) {
    return new GrowingNode(
        tree,
        depth + 1,
        /* start= */ target,
        /* target= */ start,
        split.leftSize(),
        split.left(),
        split.moments());
  }

  void split(Choice split) {
    GrowingNode left = left(split);
    GrowingNode right =
        new GrowingNode(
            tree,
            depth + 1,
            target + left.size,
            start + left.size,
            size - left.size,
            less(totals, left.totals),
            less(moments, left.moments));
    children = List.of(left, right);
    left.sibling = right;
    right.sibling = left;
    right.isRight = true;
    for (GrowingNode child : children) {
      child.parentBatch = batch;
      child.parentBin = firstBin;
    }
  }

  /** Returns whether all its weight is on one label. */
  boolean isPure(SplitRules rules) {
    int classes = rules.lanes().classes();
    if (classes > 0) {
      int present = 0;
      for (int c = 0; c < classes; c++) {
        present += totals[c] > 0 ? 1 : 0;
      }
      return present < 2;
    }
    double weight = moment(0, rules.scales().weight());
    double mean = moment(2, rules.scales().sum()) / weight;
    double square = moment(4, rules.scales().square()) / weight;
    return !(square - mean * mean >= Math.max(Math.ulp(1.0), ROUNDING * square));
  }

  /** Returns MLlib's: each class's weight, or the weight, the sum and the sum of squares. */
  double[] stats(SplitRules rules) {
    Scales scales = rules.scales();
    if (rules.lanes().classes() > 0) {
      double[] weights = new double[rules.lanes().classes()];
      Arrays.setAll(weights, c -> (double) totals[c] / scales.weight());
      return weights;
    }
    double centre = scales.centre();
    double weight = moment(0, scales.weight());
    double sum = moment(2, scales.sum());
    return new double[] {
      weight,
      sum + centre * weight,
      moment(4, scales.square()) + centre * (2 * sum + centre * weight)
    };
  }

  private double moment(int at, double scale) {
    return ((double) moments[at] + (double) moments[at + 1] / Scales.FINE) / scale;
  }

  private static long[] less(long[] whole, long[] part) {
    long[] rest = new long[whole.length];
    Arrays.setAll(rest, i -> whole[i] - part[i]);
    return rest;
  }
}
