package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.spark.shim.mllib.Sampling;
import dev.lockstep.internal.spark.shim.mllib.ScalaMaps;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * The nodes that wait to be searched, in MLlib's order. That order decides which random subset of
 * the features a node gets.
 */
final class NodeStack {
  private final ArrayDeque<GrowingNode> nodes = new ArrayDeque<>();
  private final Features features;
  private final TreeSettings settings;
  private final int featuresPerNode;
  private final long allBins;
  private final Random seeds;

  NodeStack(Features features, TreeSettings settings, long seed) {
    this.features = features;
    this.settings = settings;
    this.featuresPerNode = settings.featuresPerNode(features.all().length);
    this.allBins = features.binsInMllib(features.all());
    this.seeds = new Random(seed);
  }

  void push(GrowingNode node) {
    nodes.push(node);
  }

  boolean isEmpty() {
    return nodes.isEmpty();
  }

  boolean hasSubsets() {
    return featuresPerNode < features.all().length;
  }

  /**
   * Takes as many nodes as MLlib would search at once, and gives each its slots. They are returned
   * in the order in which MLlib pushes their children.
   */
  List<GrowingNode> nextGroup() {
    Map<Integer, List<GrowingNode>> byTree = new LinkedHashMap<>();
    long binBytes = (long) Double.BYTES * (settings.classes() > 1 ? settings.classes() : 3);
    for (long used = 0; !nodes.isEmpty(); ) {
      // A node that does not fit has used a random number all the same.
      int[] subset = hasSubsets() ? subset(seeds.nextLong()) : features.all();
      long bytes = binBytes * (hasSubsets() ? features.binsInMllib(subset) : allBins);
      if (used > 0 && used + bytes > settings.groupBytes()) {
        break;
      }
      used += bytes;
      GrowingNode node = nodes.pop();
      node.slots = hasSubsets() ? features.slots(subset) : features.allSlots();
      byTree.computeIfAbsent(node.tree, tree -> new ArrayList<>()).add(node);
    }
    return ScalaMaps.order(List.copyOf(byTree.keySet())).stream()
        .flatMap(tree -> byTree.getOrDefault(tree, List.of()).stream())
        .toList();
  }

  /** Reservoir sampling. The order counts, since the first of equal gains wins. */
  private int[] subset(long seed) {
    Random random = Sampling.generator(seed);
    int[] subset = Arrays.copyOf(features.all(), featuresPerNode);
    for (int feature = featuresPerNode; feature < features.all().length; feature++) {
      int place = (int) (random.nextDouble() * (feature + 1));
      if (place < featuresPerNode) {
        subset[place] = feature;
      }
    }
    return subset;
  }
}
