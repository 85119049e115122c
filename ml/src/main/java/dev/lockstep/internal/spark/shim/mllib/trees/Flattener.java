package dev.lockstep.internal.spark.shim.mllib.trees;

import dev.lockstep.internal.ml.score.FlatTrees;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.tree.CategoricalSplit;
import org.apache.spark.ml.tree.ContinuousSplit;
import org.apache.spark.ml.tree.DecisionTreeModel;
import org.apache.spark.ml.tree.InternalNode;
import org.apache.spark.ml.tree.Node;

/** Turns Spark's trees into {@link FlatTrees}. Not thread safe. */
final class Flattener {
  private final Leaves leaves;
  private final DoubleStream.Builder values = DoubleStream.builder();
  private final IntStream.Builder sets = IntStream.builder();
  private final int[] links;
  private final double[] thresholds;
  private final int[] setOf;
  private int nodes;
  private int leafCount;
  private int setWords;

  /** Gives what a leaf of the tree with this number adds to a row's sums. */
  interface Leaves {
    double[] of(Node leaf, int tree);
  }

  private Flattener(int size, Leaves leaves) {
    this.leaves = leaves;
    this.links = new int[Math.multiplyExact(2, size)];
    this.thresholds = new double[size];
    this.setOf = new int[size];
    Arrays.fill(setOf, -1);
  }

  static FlatTrees flatten(DecisionTreeModel[] trees, int features, int outputs, Leaves leaves) {
    Flattener out =
        new Flattener(Stream.of(trees).mapToInt(DecisionTreeModel::numNodes).sum(), leaves);
    int[] roots = new int[trees.length];
    long steps = 0;
    for (int tree = 0; tree < trees.length; tree++) {
      roots[tree] = out.nodes++;
      steps += out.add(trees[tree].rootNode(), roots[tree], tree);
    }
    return new FlatTrees(
        features,
        outputs,
        roots,
        out.links,
        out.thresholds,
        out.setWords == 0 ? new int[0] : out.setOf,
        out.sets.build().toArray(),
        out.values.build().toArray(),
        steps);
  }

  static FlatTrees boosted(DecisionTreeModel[] trees, double[] weights, int features) {
    return flatten(
        trees, features, 1, (leaf, tree) -> new double[] {leaf.prediction() * weights[tree]});
  }

  /** Returns the depth. Leaves are numbered from left to right, as Spark numbers them. */
  private int add(Node node, int place, int tree) {
    if (!(node instanceof InternalNode fork)) {
      links[2 * place] = -1;
      links[2 * place + 1] = leafCount++;
      for (double value : leaves.of(node, tree)) {
        values.add(value);
      }
      return 0;
    }
    int left = nodes;
    nodes += 2;
    links[2 * place] = fork.split().featureIndex();
    links[2 * place + 1] = left;
    if (fork.split() instanceof CategoricalSplit split) {
      setOf[place] = setWords;
      addSet(split);
    } else {
      thresholds[place] = ((ContinuousSplit) fork.split()).threshold();
    }
    return 1 + Math.max(add(fork.leftChild(), left, tree), add(fork.rightChild(), left + 1, tree));
  }

  private void addSet(CategoricalSplit split) {
    int[] words = new int[2 + (split.numCategories() + Integer.SIZE - 1) / Integer.SIZE];
    int feature = split.featureIndex();
    words[0] = split.numCategories();
    words[1] =
        split.shouldGoLeft(Vectors.sparse(feature + 1, new int[] {feature}, new double[] {-1}))
            ? 1
            : 0;
    for (double category : split.leftCategories()) {
      words[2 + (int) category / Integer.SIZE] |= 1 << (int) category;
    }
    Arrays.stream(words).forEach(sets);
    setWords += words.length;
  }
}
