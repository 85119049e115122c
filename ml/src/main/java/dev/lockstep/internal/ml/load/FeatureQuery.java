package dev.lockstep.internal.ml.load;

import static org.apache.spark.sql.functions.col;

import dev.lockstep.internal.ml.features.FeatureFormat;
import dev.lockstep.internal.spark.shim.mllib.input.FeaturePlan;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import dev.lockstep.internal.spark.shim.mllib.scoring.VectorRule;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A query with further columns from which one of its columns of features is cheapest to read: those
 * that MLlib's functions, such as {@code VectorAssembler}, made it of, or else the column itself.
 * It has the same rows in the same partitions. Making it runs no job.
 *
 * @param dataset the query's columns, and then the inputs
 * @param inputs their names, which are unique
 */
public record FeatureQuery(Dataset<Row> dataset, List<String> inputs, FeatureFormat format) {
  /** The column must hold vectors, or arrays of floats or doubles. */
  public static FeatureQuery of(Dataset<?> query, String features) {
    return of(query, col(features));
  }

  public static FeatureQuery of(Dataset<?> query, Column features) {
    String name = "lockstep_" + UUID.randomUUID();
    Dataset<Row> named = query.select(col("*"), features.as(name));
    return FeaturePlan.ofLastColumn(named)
        .map(
            plan ->
                new FeatureQuery(
                    plan.dataFrame(query).drop(name),
                    plan.inputNames(),
                    new FeatureFormat(plan.source())))
        .orElseGet(() -> new FeatureQuery(named, List.of(name), FeatureFormat.STORED));
  }

  /** Returns rows whose fields are the inputs, and then these numbers. */
  public QueryRows rows(List<Column> numbers) {
    return rowsOf(
        dataset.select(
            Stream.concat(inputs.stream().map(name -> col(name)), numbers.stream())
                .toArray(Column[]::new)));
  }

  /** Returns any query's rows. Where it makes vectors, Lockstep's code does so. */
  public static QueryRows rowsOf(Dataset<?> query) {
    return VectorRule.during(query.sparkSession(), () -> QueryRows.of(query));
  }
}
