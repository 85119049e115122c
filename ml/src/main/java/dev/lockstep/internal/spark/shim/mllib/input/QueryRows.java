package dev.lockstep.internal.spark.shim.mllib.input;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SQLExecutionRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A query's rows in Catalyst's own format, which saves making objects of them. If the query only
 * selects from a columnar source, they are views of its batches, which saves a copy too. A row is
 * valid until the next is read.
 *
 * @param fields where each of the query's columns is in a row
 * @param path {@link #BATCHES}, or else words that say why not
 */
public record QueryRows(JavaRDD<InternalRow> rows, List<Field> fields, String path) {
  public static final String BATCHES = "in columnar batches";

  /** Under adaptive execution, this runs the query's shuffles. */
  public static QueryRows of(Dataset<?> query) {
    SparkPlan plan = query.queryExecution().executedPlan();
    SparkPlan top = plan instanceof WholeStageCodegenExec stage ? stage.child() : plan;
    SparkPlan below = top instanceof ProjectExec project ? project.child() : top;
    if (!(below instanceof ColumnarToRowExec toRows)) {
      return ofRows(query, "Spark's " + below.nodeName().trim() + " gives no batches");
    }
    return ofBatches(top, toRows).orElseGet(() -> ofRows(query, "the query computes a column"));
  }

  private static QueryRows ofRows(Dataset<?> query, String reason) {
    RDD<InternalRow> rows = query.queryExecution().toRdd();
    return new QueryRows(
        copiedIfBarrier(rows), Field.allOf(query.schema()), "one by one, since " + reason);
  }

  private static Optional<QueryRows> ofBatches(SparkPlan top, ColumnarToRowExec toRows) {
    SparkPlan source =
        toRows.child() instanceof InputAdapter adapter ? adapter.child() : toRows.child();
    List<Field> fields = new ArrayList<>();
    if (top instanceof ProjectExec) {
      for (Expression named : Trees.expressions(top)) {
        Expression value = named instanceof Alias alias ? alias.child() : named;
        if (!(VectorFunctions.withoutCastToDouble(value) instanceof Attribute column)) {
          return Optional.empty();
        }
        fields.add(new Field(toRows.allAttributes().indexOf(column.exprId()), column.dataType()));
      }
    } else {
      fields.addAll(Field.allOf(source.schema()));
    }
    RDD<ColumnarBatch> batches = source.executeColumnar();
    // As in toRdd, this gives the tasks the session's settings.
    RDD<InternalRow> rows =
        new SQLExecutionRDD(
            batches.toJavaRDD().flatMap(ColumnarBatch::rowIterator).rdd(), top.conf());
    return Optional.of(new QueryRows(copiedIfBarrier(rows), fields, BATCHES));
  }

  /** A barrier RDD is shuffled before it is loaded, and Spark reuses a row's object. */
  private static JavaRDD<InternalRow> copiedIfBarrier(RDD<InternalRow> rows) {
    return rows.isBarrier() ? rows.toJavaRDD().map(InternalRow::copy) : rows.toJavaRDD();
  }
}
