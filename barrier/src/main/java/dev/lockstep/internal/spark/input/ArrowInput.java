package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import dev.lockstep.internal.spark.shim.sql.CatalystRdds;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;

/** A DataFrame as a job's input, in Arrow's record batches. */
public record ArrowInput(Dataset<?> query) implements QueryInput<byte[]> {
  @Override
  public Optional<ResourceProfile> executorProfile() {
    return new CatalystInput(query).executorProfile();
  }

  /** It shuffles rows and not batches, of which there may be fewer than ranks. */
  @Override
  public RDD<byte[]> partitioned(int ranks) {
    RDD<InternalRow> rows = CatalystRdds.internalRows(query).rdd();
    Dataset<?> source = query;
    if (!Lineage.fitsBarrierStage(rows, ranks)) {
      // Adaptive execution has just run the query's shuffles, and a new query would run them again.
      source =
          (Lineage.hasShuffle(rows)
                  ? CatalystRdds.dataFrame(session(), rows, query.schema())
                  : query)
              .repartition(ranks);
    }
    return new RddInput<>(CatalystRdds.arrowBatches(source)).partitioned(ranks);
  }

  @Override
  public RDD<byte[]> whole() {
    return new RddInput<>(CatalystRdds.arrowBatches(query)).whole();
  }
}
