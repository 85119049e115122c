package dev.lockstep.internal.ml.score;

import java.io.Serializable;
import java.util.Arrays;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.Vector;

/**
 * Trees in a few arrays, which are quick to walk and to send. A node's right child follows its
 * left. It is also the product that sums the values of a row's leaves.
 *
 * @param links for each node its feature and the place of its left child; for a leaf, -1 and its
 *     number
 * @param setOf for each node the place of its set of categories, or -1; empty if there are no sets
 * @param sets for each: the number of categories, whether any other value goes left, and a bit for
 *     each
 * @param values {@code outputs} for each leaf
 * @param steps the tests that a row takes on its way through all trees, at most
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record FlatTrees(
    int features,
    int outputs,
    int[] roots,
    int[] links,
    double[] thresholds,
    int[] setOf,
    int[] sets,
    double[] values,
    long steps)
    implements Product, Serializable {

  /** Returns the sums of the leaves that a row reaches, in the order of the trees. */
  public double[] sums(Vector row) {
    double[] sums = new double[outputs];
    if (row instanceof DenseVector dense) {
      multiply(dense.values(), 1, sums);
    } else {
      for (int tree = 0; tree < roots.length; tree++) {
        add(leaf(tree, row), sums, 0);
      }
    }
    return sums;
  }

  /** Returns the number of the leaf that a row reaches. Leaves are numbered through the trees. */
  public int leaf(int tree, Vector row) {
    int node = roots[tree];
    while (links[2 * node] >= 0) {
      node = child(node, row.apply(links[2 * node]));
    }
    return links[2 * node + 1];
  }

  /** Returns the number of a tree's first leaf. */
  public int firstLeaf(int tree) {
    int node = roots[tree];
    while (links[2 * node] >= 0) {
      node = links[2 * node + 1];
    }
    return links[2 * node + 1];
  }

  /** It takes one tree at a time, which then stays in the cache. */
  @Override
  public void multiply(double[] rows, int count, double[] sums) {
    Arrays.fill(sums, 0, count * outputs, 0);
    for (int root : roots) {
      for (int row = 0; row < count; row++) {
        int node = root;
        while (links[2 * node] >= 0) {
          node = child(node, rows[row * features + links[2 * node]]);
        }
        add(links[2 * node + 1], sums, row * outputs);
      }
    }
  }

  private void add(int leaf, double[] sums, int at) {
    for (int i = 0; i < outputs; i++) {
      sums[at + i] += values[leaf * outputs + i];
    }
  }

  private int child(int node, double value) {
    boolean left =
        (sets.length > 0 && setOf[node] >= 0)
            ? inSet(setOf[node], value)
            : value <= thresholds[node];
    return links[2 * node + 1] + (left ? 0 : 1);
  }

  private boolean inSet(int set, double value) {
    int category = (int) value;
    return (category == value && category >= 0 && category < sets[set])
        ? ((sets[set + 2 + category / Integer.SIZE] >>> category) & 1) != 0
        : sets[set + 1] != 0;
  }
}
