package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.sql.Dataset;

/** A Dataset as a job's input. */
public record DatasetInput<T>(Dataset<T> rows) implements QueryInput<T> {
  @Override
  public Dataset<?> query() {
    return rows;
  }

  @Override
  public Optional<ResourceProfile> executorProfile() {
    return Lineage.executorProfile(rows.rdd());
  }

  /** SQL's shuffle moves encoded rows: that is faster, and the objects need not be serialisable. */
  @Override
  public RDD<T> partitioned(int ranks) {
    RDD<T> rdd = rows.rdd();
    if (!Lineage.fitsBarrierStage(rdd, ranks)) {
      // Adaptive execution has just run the query's shuffles, and a new query would run them again.
      Dataset<T> source =
          Lineage.hasShuffle(rdd) ? rows.sparkSession().createDataset(rdd, rows.encoder()) : rows;
      rdd = source.repartition(ranks).rdd();
    }
    // The optimiser drops a repartition of what it knows to be empty.
    return new RddInput<>(rdd.toJavaRDD()).partitioned(ranks);
  }

  @Override
  public RDD<T> whole() {
    return new RddInput<>(rows.rdd().toJavaRDD()).whole();
  }
}
