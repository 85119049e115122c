package dev.lockstep.internal.spark.shim.mllib;

import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;

/** Calls to a Dataset's {@code QueryExecution}. */
public final class Queries {
  private Queries() {}

  /**
   * Returns the rows in Catalyst's own format, which saves making objects of them. Under adaptive
   * execution, the first call runs the query's shuffles.
   */
  public static JavaRDD<InternalRow> internalRows(Dataset<?> query) {
    RDD<InternalRow> rows = query.queryExecution().toRdd();
    // A barrier RDD is shuffled before it is loaded. Spark reuses a row's object, so copy it.
    return rows.isBarrier() ? rows.toJavaRDD().map(InternalRow::copy) : rows.toJavaRDD();
  }

  /** Returns a value that is equal for queries of which {@code Dataset.sameSemantics} holds. */
  public static Object semantics(Dataset<?> query) {
    return query.queryExecution().analyzed().canonicalized();
  }
}
