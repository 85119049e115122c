package dev.lockstep.internal.ml.tree.cpu;

import static dev.lockstep.internal.ml.tree.cpu.HostRows.longAt;

import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Lanes;
import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.Slot;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import java.util.Arrays;
import java.util.Comparator;

/**
 * The search of one node's histogram for its best split. For classes it does MLlib's arithmetic in
 * MLlib's order, so that equal gains are told apart in the same way.
 */
final class SplitSearch {
  private static final double LOG_2 = StrictMath.log(2);

  private final NodeBatch.Node node;
  private final SplitRules rules;
  private final Lanes lanes;
  private final long histogram;
  private final int maskWords;
  private final long[] left;
  private final long[] right;
  private final double impurity;

  SplitSearch(NodeBatch batch, NodeBatch.Node node, long histograms) {
    this.node = node;
    this.rules = batch.rules();
    this.lanes = rules.lanes();
    this.histogram = histograms + Long.BYTES * node.firstBin() * lanes.count();
    this.maskWords = batch.maskWords();
    this.left = new long[lanes.count()];
    this.right = new long[lanes.count()];
    this.impurity = impurity(node.totals());
  }

  Choice best() {
    double best = Double.NEGATIVE_INFINITY;
    int bestSlot = 0;
    int bestPosition = 0;
    for (int i = 0; i < node.slots().size(); i++) {
      Slot slot = node.slots().get(i);
      int[] order = order(slot);
      int positions =
          slot.kind() == Slot.Kind.UNORDERED
              ? (1 << (slot.bins() - 1)) - 1
              : Math.max(1, slot.bins() - 1);
      Arrays.fill(left, 0);
      for (int position = 0; position < positions; position++) {
        if (slot.kind() == Slot.Kind.UNORDERED) {
          sumLeft(slot, order, position);
        } else {
          addLeft(slot, order[position]);
        }
        double gain = slot.kind() == Slot.Kind.TOTAL ? 1 : gain();
        if (gain > best) {
          best = gain;
          bestSlot = i;
          bestPosition = position;
        }
      }
    }
    long[] mask = new long[maskWords];
    if (best > 0) {
      Slot slot = node.slots().get(bestSlot);
      int[] order = order(slot);
      sumLeft(slot, order, bestPosition);
      for (int i = 0;
          (slot.kind() == Slot.Kind.ORDERED || slot.kind() == Slot.Kind.UNORDERED)
              && i < order.length;
          i++) {
        mask[order[i] / Long.SIZE] |= isLeft(slot, i, bestPosition) ? 1L << order[i] : 0;
      }
    }
    return new Choice(best, bestSlot, bestPosition, left, mask, 0, new long[Scales.MOMENTS]);
  }

  private int[] order(Slot slot) {
    int[] bins = new int[slot.bins()];
    Arrays.setAll(bins, bin -> bin);
    if (slot.kind() != Slot.Kind.ORDERED) {
      return bins;
    }
    double[] centroids = Arrays.stream(bins).mapToDouble(bin -> centroid(slot, bin)).toArray();
    return Arrays.stream(bins)
        .boxed()
        .sorted(Comparator.comparingDouble(bin -> centroids[bin]))
        .mapToInt(bin -> bin)
        .toArray();
  }

  private double centroid(Slot slot, int bin) {
    Arrays.fill(left, 0);
    addLeft(slot, bin);
    if (weight(left) == 0) {
      return Double.MAX_VALUE;
    }
    return lanes.classes() == 0
        ? mean(left)
        : lanes.classes() == 2 ? (double) left[1] : impurity(left);
  }

  private static boolean isLeft(Slot slot, int place, int position) {
    return slot.kind() == Slot.Kind.UNORDERED
        ? ((position + 1) >> place & 1) != 0
        : place <= position;
  }

  private void sumLeft(Slot slot, int[] order, int position) {
    Arrays.fill(left, 0);
    for (int i = 0; i < order.length; i++) {
      if (isLeft(slot, i, position)) {
        addLeft(slot, order[i]);
      }
    }
  }

  private void addLeft(Slot slot, int bin) {
    for (int lane = 0; lane < left.length; lane++) {
      left[lane] += longAt(histogram, ((long) slot.firstBin() + bin) * left.length + lane);
    }
  }

  private double gain() {
    for (int lane = 0; lane < left.length; lane++) {
      right[lane] = node.totals()[lane] - left[lane];
    }
    double leftWeight = weight(left);
    double rightWeight = weight(right);
    if (Math.min(lanes.rows(left), lanes.rows(right)) < rules.minRows()
        || Math.min(leftWeight, rightWeight) < rules.minWeight()) {
      return Double.NEGATIVE_INFINITY;
    }
    double leftShare = leftWeight / (leftWeight + rightWeight);
    double rightShare = rightWeight / (leftWeight + rightWeight);
    double gain;
    if (lanes.classes() > 0) {
      gain = impurity - leftShare * impurity(left) - rightShare * impurity(right);
    } else {
      // This equals the fall in variance, and needs no squares.
      double apart = leftWeight == 0 || rightWeight == 0 ? 0 : mean(left) - mean(right);
      gain = leftShare * rightShare * apart * apart;
    }
    return gain >= rules.minGain() ? gain : Double.NEGATIVE_INFINITY;
  }

  private double weight(long[] sums) {
    double weight = lanes.classes() == 0 ? (double) sums[Lanes.WEIGHT] : 0;
    for (int c = 0; c < lanes.classes(); c++) {
      weight += (double) sums[c];
    }
    return weight / rules.scales().weight();
  }

  private double mean(long[] sums) {
    return (double) sums[Lanes.SUM] / rules.scales().sum() / weight(sums);
  }

  /** Strict logarithms are the same on every rank's host. */
  private double impurity(long[] sums) {
    double weight = weight(sums) * rules.scales().weight();
    double result = rules.entropy() || weight == 0 ? 0 : 1;
    for (int c = 0; c < lanes.classes(); c++) {
      if (sums[c] != 0) {
        double share = (double) sums[c] / weight;
        result -= share * (rules.entropy() ? StrictMath.log(share) / LOG_2 : share);
      }
    }
    return result;
  }
}
