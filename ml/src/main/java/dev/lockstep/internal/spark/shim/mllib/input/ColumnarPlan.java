package dev.lockstep.internal.spark.shim.mllib.input;

import dev.lockstep.internal.spark.shim.mllib.plan.Functions;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SQLExecutionRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * A query that only filters a columnar source, selects from it, and computes doubles of its
 * columns.
 *
 * @param steps from the source up. Each reads the columns that the one before gives.
 * @param types of the query's columns
 */
@SuppressWarnings("serial") // Its lambda travels only to the tasks of its own job.
record ColumnarPlan(SparkPlan source, List<Step> steps, List<DataType> types) {
  sealed interface Step extends Serializable {}

  record Filter(Expression condition) implements Step {}

  record Project(List<Expression> columns) implements Step {}

  /** Returns the operator under those that this can stand in for. */
  static SparkPlan sourceOf(SparkPlan plan) {
    return childOf(plan).map(ColumnarPlan::sourceOf).orElse(plan);
  }

  /** Returns nothing if the query must run row by row. */
  static Optional<ColumnarPlan> of(SparkPlan plan) {
    if (!(sourceOf(plan) instanceof ColumnarToRowExec toRows)) {
      return Optional.empty();
    }
    List<Step> steps = new ArrayList<>();
    for (SparkPlan node = plan; childOf(node).isPresent(); node = childOf(node).get()) {
      SparkPlan reader = node;
      if (!Trees.expressions(node).stream().allMatch(Functions::isCheapAndRepeatable)) {
        return Optional.empty();
      }
      if (node instanceof FilterExec filter) {
        steps.add(0, new Filter(bound(filter.condition(), reader)));
      } else if (node instanceof ProjectExec) {
        List<Expression> columns =
            Trees.expressions(node).stream()
                .map(named -> named instanceof Alias alias ? alias.child() : named)
                .toList();
        if (!canCompute(columns, steps.stream().anyMatch(Filter.class::isInstance))) {
          return Optional.empty();
        }
        steps.add(0, new Project(columns.stream().map(column -> bound(column, reader)).toList()));
      }
    }
    return Optional.of(
        new ColumnarPlan(
            toRows.child() instanceof InputAdapter adapter ? adapter.child() : toRows.child(),
            steps,
            Trees.output(plan).stream().map(Attribute::dataType).toList()));
  }

  /** Returns where each column is in a row. All numbers are doubles. */
  List<Field> fields() {
    return IntStream.range(0, types.size())
        .mapToObj(
            i ->
                new Field(i, Field.isPrimitive(types.get(i)) ? DataTypes.DoubleType : types.get(i)))
        .toList();
  }

  RDD<InternalRow> rows() {
    // Locals, so that the tasks do not get the plan.
    List<Step> allSteps = steps;
    List<DataType> allTypes = types;
    JavaRDD<InternalRow> rows =
        source
            .executeColumnar()
            .toJavaRDD()
            .mapPartitionsWithIndex(
                (partition, batches) -> new ColumnarRows(batches, partition, allSteps, allTypes),
                false);
    // As in toRdd, this gives the tasks the session's settings.
    return new SQLExecutionRDD(rows.rdd(), source.conf());
  }

  /**
   * Columns are computed one at a time, so none may have work in common with another. Under a
   * filter, Spark computes a deterministic one only for the rows that pass, and it might fail on
   * the others.
   */
  private static boolean canCompute(List<Expression> columns, boolean underFilter) {
    Set<ExprId> read = new HashSet<>();
    return columns.stream()
        .filter(column -> !(VectorFunctions.withoutCastToDouble(column) instanceof Attribute))
        .allMatch(
            column ->
                column.dataType().equals(DataTypes.DoubleType)
                    && !(underFilter && column.deterministic())
                    && Trees.references(column).stream()
                        .map(Attribute::exprId)
                        .allMatch(read::add));
  }

  private static Expression bound(Expression expression, SparkPlan reader) {
    // Of an operator with one child, these are the child's columns.
    return BindReferences.bindReference(expression, reader.allAttributes(), false);
  }

  private static Optional<SparkPlan> childOf(SparkPlan node) {
    boolean passes =
        node instanceof ProjectExec
            || node instanceof FilterExec
            || node instanceof WholeStageCodegenExec
            || node instanceof InputAdapter;
    return passes ? Optional.of(((UnaryExecNode) node).child()) : Optional.empty();
  }
}
