package dev.lockstep.internal.spark.shim.sql;

import dev.lockstep.internal.spark.shim.SparkMethod;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;

/** Conversions between a DataFrame and an RDD of Catalyst's rows, which make no objects of them. */
public final class CatalystRdds {
  private static final SparkMethod CREATE =
      new SparkMethod(
          sessionClass(), "internalCreateDataFrame", RDD.class, StructType.class, boolean.class);

  private static final SparkMethod TO_ARROW =
      new SparkMethod(CREATE.returnType(), "toArrowBatchRdd");

  private CatalystRdds() {}

  /** Returns the rows as Arrow's messages of record batches, with no schema before them. */
  @SuppressWarnings("unchecked") // The method returns that.
  public static JavaRDD<byte[]> arrowBatches(Dataset<?> query) {
    return ((RDD<byte[]>) TO_ARROW.call(query)).toJavaRDD();
  }

  /** Under adaptive execution, the first call runs the query's shuffles. */
  public static JavaRDD<InternalRow> internalRows(Dataset<?> query) {
    return query.queryExecution().toRdd().toJavaRDD();
  }

  public static JavaRDD<InternalRow> copied(JavaRDD<InternalRow> rows) {
    return rows.map(InternalRow::copy);
  }

  @SuppressWarnings("unchecked") // The method returns a DataFrame.
  public static Dataset<Row> dataFrame(
      SparkSession session, RDD<InternalRow> rows, StructType schema) {
    return (Dataset<Row>) CREATE.call(session, rows, schema, false);
  }

  /** Returns the class that has a session's private methods. Spark 4 has made that a subclass. */
  private static Class<?> sessionClass() {
    try {
      return SparkPlan.class.getMethod("session").getReturnType();
    } catch (NoSuchMethodException e) {
      throw new LinkageError(e.toString(), e);
    }
  }
}
