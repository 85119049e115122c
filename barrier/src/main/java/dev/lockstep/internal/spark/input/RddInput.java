package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import java.util.Iterator;
import java.util.Optional;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** An RDD as a job's input. */
public record RddInput<T>(JavaRDD<T> rows) implements Input<T> {
  @Override
  public SparkContext context() {
    return rows.context();
  }

  @Override
  public SparkSession session() {
    return SparkSession.builder().getOrCreate();
  }

  @Override
  public Options options() {
    return new SparkSettings(ContextShim.conf(context())).options();
  }

  @Override
  public Optional<ResourceProfile> executorProfile() {
    return Lineage.executorProfile(rows.rdd());
  }

  @Override
  public RDD<T> partitioned(int ranks) {
    if (rows.getNumPartitions() != ranks) {
      return rows.repartition(ranks).rdd();
    }
    if (Lineage.fitsBarrierStage(rows.rdd(), ranks)) {
      return rows.rdd();
    }
    // Only the stage boundary is needed, so each partition stays whole and keeps its index.
    return rows.mapPartitionsToPair(RddInput::keyByPartition)
        .partitionBy(new HashPartitioner(ranks))
        .values()
        .rdd();
  }

  @Override
  public RDD<T> whole() {
    return Lineage.isBarrier(rows.rdd()) ? partitioned(rows.getNumPartitions()) : rows.rdd();
  }

  public static <T> Iterator<Tuple2<Integer, T>> keyByPartition(Iterator<T> rows) {
    int partition = TaskContext.getPartitionId();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return rows.hasNext();
      }

      @Override
      public Tuple2<Integer, T> next() {
        return new Tuple2<>(partition, rows.next());
      }
    };
  }
}
