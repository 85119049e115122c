package dev.lockstep.internal.spark.shim.mllib.trees;

import org.apache.spark.ml.tree.CategoricalSplit;
import org.apache.spark.ml.tree.ContinuousSplit;
import org.apache.spark.ml.tree.InternalNode;
import org.apache.spark.ml.tree.LeafNode;
import org.apache.spark.ml.tree.Node;
import org.apache.spark.ml.tree.Split;
import org.apache.spark.mllib.tree.impurity.EntropyCalculator;
import org.apache.spark.mllib.tree.impurity.GiniCalculator;
import org.apache.spark.mllib.tree.impurity.ImpurityCalculator;
import org.apache.spark.mllib.tree.impurity.VarianceCalculator;

/** Spark's nodes, whose constructors are private to it. */
public final class TreeNodes {
  private TreeNodes() {}

  /**
   * What is known of a node's rows.
   *
   * @param impurity MLlib's name
   * @param stats as that impurity has them
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Rows(String impurity, double[] stats, long count) {
    private ImpurityCalculator calculator() {
      return switch (impurity) {
        case "gini" -> new GiniCalculator(stats, count);
        case "entropy" -> new EntropyCalculator(stats, count);
        default -> new VarianceCalculator(stats, count);
      };
    }
  }

  /** MLlib gives the impurity -1 to a leaf for which it sought a split, and found none allowed. */
  public static Node leaf(Rows rows, boolean noneAllowed) {
    ImpurityCalculator stats = rows.calculator();
    return new LeafNode(stats.predict(), noneAllowed ? -1 : stats.calculate(), stats);
  }

  /** If it prunes, two leaves with the same prediction become one. */
  public static Node fork(
      Rows rows, double gain, Split split, Node left, Node right, boolean prunes) {
    ImpurityCalculator stats = rows.calculator();
    return prunes
            && left instanceof LeafNode
            && right instanceof LeafNode
            && left.prediction() == right.prediction()
        ? new LeafNode(left.prediction(), stats.calculate(), stats)
        : new InternalNode(stats.predict(), stats.calculate(), gain, left, right, split, stats);
  }

  public static Split atThreshold(int feature, double threshold) {
    return new ContinuousSplit(feature, threshold);
  }

  public static Split byCategory(int feature, double[] left, int categories) {
    return new CategoricalSplit(feature, left, categories);
  }
}
