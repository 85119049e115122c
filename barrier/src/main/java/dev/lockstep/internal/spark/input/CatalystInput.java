package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import dev.lockstep.internal.spark.shim.sql.CatalystRdds;
import java.util.Optional;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;

/** A query's rows in Catalyst's own format, as the input of a load. */
public record CatalystInput(Dataset<?> query) implements QueryInput<InternalRow> {
  @Override
  public Optional<ResourceProfile> executorProfile() {
    return new RddInput<>(CatalystRdds.internalRows(query)).executorProfile();
  }

  /** Spark reuses a row's object, so a shuffle needs copies. */
  @Override
  public RDD<InternalRow> partitioned(int ranks) {
    return new RddInput<>(CatalystRdds.copied(CatalystRdds.internalRows(query))).partitioned(ranks);
  }

  @Override
  public RDD<InternalRow> whole() {
    JavaRDD<InternalRow> rows = CatalystRdds.internalRows(query);
    return Lineage.isBarrier(rows.rdd()) ? partitioned(rows.getNumPartitions()) : rows.rdd();
  }
}
