package dev.lockstep.internal.ml;

import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.spark.shim.SparkMethod;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether two queries are the same. That one is not deterministic does not count, since one
 * draw serves a grid as well as another, and VectorAssembler claims to be random.
 */
public final class Plans {
  private Plans() {}

  public static boolean areSame(Dataset<Row> one, Dataset<Row> other) {
    LogicalPlan first = one.queryExecution().optimizedPlan();
    LogicalPlan second = other.queryExecution().optimizedPlan();
    return same(first.canonicalized(), second.canonicalized());
  }

  /**
   * Equality, but for functions, which count by their code and all that they capture. A pipeline
   * makes its stages' functions anew for each fit.
   */
  private static boolean same(@Nullable Object one, @Nullable Object other) {
    if (Objects.equals(one, other)) {
      return true;
    }
    if (one instanceof ScalaUDF first && other instanceof ScalaUDF second) {
      return first.dataType().equals(second.dataType())
          && sameCode(first.function(), second.function())
          && same(children(first), children(second));
    }
    if (one instanceof scala.collection.Seq<?> first
        && other instanceof scala.collection.Seq<?> second) {
      return same(
          list(((scala.collection.Iterable<?>) first).iterator()),
          list(((scala.collection.Iterable<?>) second).iterator()));
    }
    if (one instanceof List<?> first && other instanceof List<?> second) {
      return first.size() == second.size()
          && IntStream.range(0, first.size()).allMatch(i -> same(first.get(i), second.get(i)));
    }
    // A leaf has an identity beside its fields.
    return one instanceof TreeNode<?> first
        && other instanceof TreeNode<?> second
        && first.getClass().equals(second.getClass())
        && !children(first).isEmpty()
        && same(list(first.productIterator()), list(second.productIterator()));
  }

  private static boolean sameCode(Object one, Object other) {
    try {
      return one instanceof Serializable first
          && other instanceof Serializable second
          && Arrays.equals(JavaSerde.of(first), JavaSerde.of(second));
    } catch (UncheckedIOException notSerialisable) {
      return false;
    }
  }

  private static List<Object> children(TreeNode<?> node) {
    return new SparkMethod(TreeNode.class, "children").callForList(Object.class, node);
  }

  private static List<Object> list(scala.collection.Iterator<?> items) {
    List<Object> list = new ArrayList<>();
    ScalaBridge.toJava(items).forEachRemaining(list::add);
    return list;
  }
}
