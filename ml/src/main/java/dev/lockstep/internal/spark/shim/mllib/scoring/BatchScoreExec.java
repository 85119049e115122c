package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * The operator that appends a model's output to its child's rows, in their order, a batch at a
 * time.
 *
 * <p>Its methods return an {@code immutable.Seq}, as Scala 2.13 declares them. Java's compiler adds
 * the bridges that Scala 2.12 calls.
 */
@SuppressWarnings("serial") // Never serialised between versions.
public final class BatchScoreExec extends SparkPlan {
  private static final String ROWS = "numOutputRows";
  private static final String GPU_ROWS = "numGpuRows";

  private final CellExpression score;
  private final Attribute result;
  private final SparkPlan child;
  private @Nullable Map<String, SQLMetric> metrics;

  /** The score's input is one of the child's columns. */
  public BatchScoreExec(CellExpression score, Attribute result, SparkPlan child) {
    this.score = score;
    this.result = result;
    this.child = child;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    ModelOutput output = (ModelOutput) score.function();
    StructType schema = schema();
    int input =
        Trees.output(child).stream()
            .map(Attribute::exprId)
            .toList()
            .indexOf(((Attribute) score.child()).exprId());
    SQLMetric rows = longMetric(ROWS);
    SQLMetric gpuRows = longMetric(GPU_ROWS);
    return child
        .execute()
        .toJavaRDD()
        .mapPartitions(source -> new ScoredRows(source, schema, input, output, rows, gpuRows))
        .rdd();
  }

  /** Made on first use, since Spark also copies plans where there is no session. */
  @Override
  public synchronized Map<String, SQLMetric> metrics() {
    if (metrics == null) {
      metrics =
          new Map.Map2<>(
              ROWS,
              SQLMetrics.createMetric(sparkContext(), "number of output rows"),
              GPU_ROWS,
              SQLMetrics.createMetric(sparkContext(), "number of rows scored on a GPU"));
    }
    return metrics;
  }

  @Override
  public Seq<Attribute> output() {
    return Trees.seq(Stream.concat(Trees.output(child).stream(), Stream.of(result)).toList());
  }

  @Override
  public AttributeSet producedAttributes() {
    return result.references();
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Trees.seq(Trees.ordering(child));
  }

  @Override
  public Seq<SparkPlan> children() {
    return Trees.seq(List.of(child));
  }

  @Override
  public SparkPlan withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> children) {
    return new BatchScoreExec(score, result, Trees.only(children));
  }

  /** The same, as Scala 2.13 declares it. */
  public TreeNode<SparkPlan> withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> children) {
    return new BatchScoreExec(score, result, Trees.only(children));
  }

  @Override
  public int productArity() {
    return 3;
  }

  @Override
  public Object productElement(int index) {
    return List.of(score, result, child).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof BatchScoreExec;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof BatchScoreExec exec
        && score.equals(exec.score)
        && result.equals(exec.result)
        && child.equals(exec.child);
  }

  @Override
  public int hashCode() {
    return Objects.hash(score, result, child);
  }
}
