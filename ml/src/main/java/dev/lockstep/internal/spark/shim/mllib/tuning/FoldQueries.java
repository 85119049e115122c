package dev.lockstep.internal.spark.shim.mllib.tuning;

import dev.lockstep.internal.spark.shim.mllib.plan.Functions;
import dev.lockstep.internal.spark.shim.mllib.plan.SparkMember;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/** What a validator must know of a query to read its folds several times without a cache. */
public final class FoldQueries {
  private static final SparkMember FROM_ROWS =
      SparkMember.named(
          "internalCreateDataFrame",
          3,
          "org.apache.spark.sql.SparkSession",
          "org.apache.spark.sql.classic.SparkSession");

  private FoldQueries() {}

  /**
   * Returns whether a query only selects and filters from a cache or from columnar files. It then
   * costs about as much to run again as to read from a cache, and it has the same rows in the same
   * places whichever of its columns are read. Files are split by the number of the executors'
   * cores, so they do not count under dynamic allocation.
   */
  public static boolean isScan(Dataset<?> query) {
    if (query.queryExecution().withCachedData().containsPattern(TreePattern.CURRENT_LIKE())) {
      return false;
    }
    LogicalPlan node = query.queryExecution().optimizedPlan();
    while (node instanceof Project || node instanceof Filter) {
      if (!Trees.expressions(node).stream().allMatch(Functions::isCheapAndRepeatable)) {
        return false;
      }
      node = node instanceof Project project ? project.child() : ((Filter) node).child();
    }
    return node instanceof InMemoryRelation
        || (node instanceof LogicalRelation table
            && table.relation() instanceof HadoopFsRelation files
            && List.of(ParquetFileFormat.class, OrcFileFormat.class)
                .contains(files.fileFormat().getClass())
            && files.bucketSpec().isEmpty()
            && !query
                .sparkSession()
                .sparkContext()
                .getConf()
                .getBoolean("spark.dynamicAllocation.enabled", false));
  }

  /**
   * Returns a DataFrame with the partitions of the query's RDD, which no later plan can change.
   * Under adaptive execution, this runs the query's shuffles.
   */
  @SuppressWarnings("unchecked") // The method returns a DataFrame.
  public static Dataset<Row> withFixedPartitions(Dataset<?> query) {
    return (Dataset<Row>)
        FROM_ROWS.call(query.sparkSession(), query.queryExecution().toRdd(), query.schema(), false);
  }
}
