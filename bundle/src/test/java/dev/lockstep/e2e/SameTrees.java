package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tree.CategoricalSplit;
import org.apache.spark.ml.tree.ContinuousSplit;
import org.apache.spark.ml.tree.DecisionTreeModel;
import org.apache.spark.ml.tree.InternalNode;
import org.apache.spark.ml.tree.Node;
import org.apache.spark.ml.tree.Split;
import org.apache.spark.ml.tree.TreeEnsembleModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Compares models of trees node by node. */
final class SameTrees {
  private SameTrees() {}

  static List<Node> roots(Model<?> model) {
    return model instanceof DecisionTreeModel tree
        ? List.of(tree.rootNode())
        : Stream.of(((TreeEnsembleModel<?>) model).trees())
            .map(DecisionTreeModel::rootNode)
            .toList();
  }

  /** Fits one of ours and its stock class with the same parameters, and returns our model. */
  static Model<?> assertAsMllib(Estimator<?> ours, Dataset<Row> data) {
    Model<?> actual = ours.fit(data);
    assertSame(actual, ours.copyValues(stock(ours), ParamMap.empty()).fit(data), 1e-9);
    return actual;
  }

  static Estimator<?> stock(Estimator<?> ours) {
    try {
      return (Estimator<?>) ours.getClass().getSuperclass().getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  static void assertSame(Model<?> actual, Model<?> expected, double tolerance) {
    List<Node> ours = roots(actual);
    List<Node> theirs = roots(expected);
    assertThat(ours).hasSameSizeAs(theirs);
    for (int tree = 0; tree < ours.size(); tree++) {
      assertSame(ours.get(tree), theirs.get(tree), tolerance, "tree " + tree + " at /");
    }
  }

  private static void assertSame(Node ours, Node theirs, double tolerance, String place) {
    assertThat(ours.impurityStats().rawCount())
        .as("rows of %s", place)
        .isEqualTo(theirs.impurityStats().rawCount());
    Stock.assertClose(ours.impurityStats().stats(), theirs.impurityStats().stats(), tolerance);
    assertThat(ours).as(place).hasSameClassAs(theirs);
    Stock.assertClose(
        new double[] {ours.prediction(), ours.impurity()},
        new double[] {theirs.prediction(), theirs.impurity()},
        tolerance);
    if (ours instanceof InternalNode fork && theirs instanceof InternalNode other) {
      assertThat(text(fork.split()))
          .as("%s with the gains %s and %s", place, fork.gain(), other.gain())
          .isEqualTo(text(other.split()));
      Stock.assertClose(new double[] {fork.gain()}, new double[] {other.gain()}, tolerance);
      assertSame(fork.leftChild(), other.leftChild(), tolerance, place + "L");
      assertSame(fork.rightChild(), other.rightChild(), tolerance, place + "R");
    }
  }

  private static String text(Split split) {
    return split.featureIndex()
        + (split instanceof CategoricalSplit set
            ? " in " + Arrays.toString(set.leftCategories())
            : " <= " + ((ContinuousSplit) split).threshold());
  }
}
