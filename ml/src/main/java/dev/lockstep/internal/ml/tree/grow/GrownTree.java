package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Slot;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import dev.lockstep.internal.ml.tree.ops.TreeOps;
import java.io.Serializable;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * A finished tree. The root is node 0, and a node's right child follows its left.
 *
 * @param lefts 0 for a leaf
 * @param tests the last bin that goes left, or else the complement of the place of the node's mask
 * @param gains for a leaf, negative infinity if it was searched and the rules allowed no split
 * @param stats for each node, as MLlib's impurity has them
 * @param rows that reached each node, with repeats
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record GrownTree(
    int[] lefts,
    int[] features,
    int[] tests,
    double[] thresholds,
    long[] masks,
    double[] gains,
    double[] stats,
    long[] rows)
    implements Serializable {

  static GrownTree of(GrowingNode root, Features known, SplitRules rules) {
    List<GrowingNode> nodes = new ArrayList<>(List.of(root));
    for (int i = 0; i < nodes.size(); i++) {
      nodes.addAll(nodes.get(i).children);
    }
    int count = nodes.size();
    int[] lefts = new int[count];
    int[] features = new int[count];
    int[] tests = new int[count];
    double[] thresholds = new double[count];
    double[] gains = new double[count];
    long[] rows = new long[count];
    DoubleBuffer stats = DoubleBuffer.allocate(Math.multiplyExact(count, root.stats(rules).length));
    LongStream.Builder masks = LongStream.builder();
    for (int i = 0, next = 1, maskWords = 0; i < count; i++) {
      GrowingNode node = nodes.get(i);
      Choice choice = node.choice;
      stats.put(node.stats(rules));
      rows[i] = rules.lanes().rows(node.totals);
      gains[i] = choice == null ? 0 : choice.gain();
      if (choice == null || node.children.isEmpty()) {
        continue;
      }
      Slot slot = node.slots.get(choice.slot());
      lefts[i] = next;
      next += 2;
      features[i] = known.featureOf(slot);
      if (slot.kind() == Slot.Kind.CONTINUOUS) {
        tests[i] = choice.position();
        thresholds[i] = known.binning().thresholds()[features[i]][choice.position()];
      } else {
        tests[i] = ~maskWords;
        maskWords += choice.mask().length;
        Arrays.stream(choice.mask()).forEach(masks);
      }
    }
    return new GrownTree(
        lefts, features, tests, thresholds, masks.build().toArray(), gains, stats.array(), rows);
  }

  public int size() {
    return lefts.length;
  }

  public long bytes() {
    return 36L * size() + (long) Long.BYTES * (stats.length + masks.length);
  }

  public double[] statsOf(int node) {
    int width = stats.length / size();
    return Arrays.copyOfRange(stats, node * width, (node + 1) * width);
  }

  public boolean goesLeft(int node, int category) {
    return (masks[~tests[node] + category / Long.SIZE] >>> category & 1) != 0;
  }

  /** Returns a regression tree as {@link TreeOps#addTree} takes it. */
  long[] table(Binning binning, double weight) {
    int masksAt = TreeOps.NODE_WORDS * size();
    long[] table = new long[masksAt + masks.length];
    System.arraycopy(masks, 0, table, masksAt, masks.length);
    for (int node = 0, at = 0; node < size(); node++, at += TreeOps.NODE_WORDS) {
      if (lefts[node] == 0) {
        double[] own = statsOf(node);
        table[at + TreeOps.COLUMN] = -1;
        table[at + TreeOps.TEST] =
            Double.doubleToLongBits(own[0] == 0 ? 0 : own[1] / own[0] * weight);
      } else {
        table[at + TreeOps.COLUMN] = binning.columns()[features[node]];
        table[at + TreeOps.TEST] = tests[node] >= 0 ? tests[node] : ~(masksAt + ~tests[node]);
        table[at + TreeOps.LEFT] = (long) TreeOps.NODE_WORDS * lefts[node];
      }
    }
    return table;
  }
}
