package dev.lockstep.internal.spark.shim.mllib.input;

import java.util.List;
import java.util.Optional;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * A query's rows in Catalyst's own format, which saves making objects of them. If the query is a
 * {@link ColumnarPlan}, they are views of its batches, which saves a copy too. A row is valid until
 * the next is read.
 *
 * @param fields where each of the query's columns is in a row
 * @param path {@link #BATCHES}, or else words that say why not
 */
public record QueryRows(JavaRDD<InternalRow> rows, List<Field> fields, String path) {
  public static final String BATCHES = "in columnar batches";

  /** Under adaptive execution, this runs the query's shuffles. */
  public static QueryRows of(Dataset<?> query) {
    SparkPlan plan = query.queryExecution().executedPlan();
    Optional<ColumnarPlan> batches = ColumnarPlan.of(plan);
    if (batches.isPresent()) {
      return new QueryRows(copiedIfBarrier(batches.get().rows()), batches.get().fields(), BATCHES);
    }
    SparkPlan source = ColumnarPlan.sourceOf(plan);
    String reason =
        source instanceof ColumnarToRowExec
            ? "the query does more than to filter and to compute doubles with Spark's functions"
            : "Spark's " + source.nodeName().trim() + " gives no batches";
    return new QueryRows(
        copiedIfBarrier(query.queryExecution().toRdd()),
        Field.allOf(query.schema()),
        "one by one, since " + reason);
  }

  /** A barrier RDD is shuffled before it is loaded, and Spark reuses a row's object. */
  private static JavaRDD<InternalRow> copiedIfBarrier(RDD<InternalRow> rows) {
    return rows.isBarrier() ? rows.toJavaRDD().map(InternalRow::copy) : rows.toJavaRDD();
  }
}
