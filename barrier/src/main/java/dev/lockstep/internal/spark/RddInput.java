package dev.lockstep.internal.spark;

import dev.lockstep.internal.Options;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.Dependency;
import org.apache.spark.HashPartitioner;
import org.apache.spark.NarrowDependency;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;

/** An RDD as a job's input. */
public record RddInput<T>(JavaRDD<T> rows) implements Input<T> {
  @Override
  public SparkContext context() {
    return rows.context();
  }

  @Override
  public Options options() {
    return new SparkSettings(context().conf()).options();
  }

  @Override
  public RDD<T> partitioned(int ranks) {
    if (rows.getNumPartitions() != ranks) {
      return rows.repartition(ranks).rdd();
    }
    if (fitsBarrierStage(rows.rdd(), ranks)) {
      return rows.rdd();
    }
    // Only the stage boundary is needed, so each partition stays whole and keeps its index.
    return rows.mapPartitionsToPair(RddInput::keyByPartition)
        .partitionBy(new HashPartitioner(ranks))
        .values()
        .rdd();
  }

  /**
   * Spark refuses a barrier stage in which any RDD has another number of partitions, as under a
   * union or a coalesce. An earlier barrier RDD would run its own ranks inside ours.
   */
  static boolean fitsBarrierStage(RDD<?> last, int ranks) {
    return !last.isBarrier()
        && stageOf(last).stream().allMatch(rdd -> rdd.getNumPartitions() == ranks);
  }

  static boolean hasShuffle(RDD<?> last) {
    return stageOf(last).stream()
        .flatMap(rdd -> dependencies(rdd).stream())
        .anyMatch(ShuffleDependency.class::isInstance);
  }

  private static Set<RDD<?>> stageOf(RDD<?> last) {
    Set<RDD<?>> seen = new HashSet<>(List.of(last));
    Deque<RDD<?>> unvisited = new ArrayDeque<>(seen);
    while (!unvisited.isEmpty()) {
      for (Dependency<?> dependency : dependencies(unvisited.pop())) {
        if (dependency instanceof NarrowDependency && seen.add(dependency.rdd())) {
          unvisited.push(dependency.rdd());
        }
      }
    }
    return seen;
  }

  private static List<Dependency<?>> dependencies(RDD<?> rdd) {
    List<Dependency<?>> all = new ArrayList<>();
    ScalaBridge.callForList(Dependency.class, rdd, "dependencies").forEach(all::add);
    return all;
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
