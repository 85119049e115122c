package dev.lockstep.internal.spark.shim.scheduler;

import dev.lockstep.internal.spark.shim.SparkMethod;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.BlockManagerMaster;
import org.apache.spark.storage.RDDBlockId;

/** Questions about an RDD and the RDDs that Spark computes with it in one stage. */
public final class Lineage {
  private static final SparkMethod GET_LOCATIONS =
      new SparkMethod(BlockManagerMaster.class, "getLocations", BlockId.class);
  private static final SparkMethod PREFERRED_LOCATIONS =
      new SparkMethod(RDD.class, "preferredLocations", Partition.class);
  private static final SparkMethod GET_PARENTS =
      new SparkMethod(NarrowDependency.class, "getParents", int.class);
  private static final SparkMethod DEPENDENCIES = new SparkMethod(RDD.class, "dependencies");

  private Lineage() {}

  /**
   * Spark refuses a barrier stage in which any RDD has another number of partitions, as under a
   * union or a coalesce. An earlier barrier RDD would run its own ranks inside ours.
   */
  public static boolean fitsBarrierStage(RDD<?> last, int ranks) {
    return !last.isBarrier()
        && stageOf(last).stream().allMatch(rdd -> rdd.getNumPartitions() == ranks);
  }

  public static boolean isBarrier(RDD<?> last) {
    return last.isBarrier();
  }

  public static boolean hasShuffle(RDD<?> last) {
    return stageOf(last).stream()
        .flatMap(rdd -> dependencies(rdd).stream())
        .anyMatch(ShuffleDependency.class::isInstance);
  }

  public static boolean hasProfile(RDD<?> last) {
    return stageOf(last).stream().anyMatch(rdd -> rdd.getResourceProfile() != null);
  }

  /** Returns the nearest resource profile. Under dynamic allocation each has its own executors. */
  public static Optional<ResourceProfile> executorProfile(RDD<?> last) {
    return stageOf(last).stream()
        .flatMap(rdd -> Stream.ofNullable(rdd.getResourceProfile()))
        .filter(profile -> profile.id() != 0)
        .findFirst();
  }

  /**
   * Returns where a partition is best computed. The scheduler's own answer is as old as its last
   * job.
   */
  public static List<String> locate(RDD<?> last, int partition) {
    return locate(last, partition, new HashSet<>());
  }

  private static List<String> locate(RDD<?> rdd, int partition, Set<RDDBlockId> seen) {
    RDDBlockId block = new RDDBlockId(rdd.id(), partition);
    if (!seen.add(block)) {
      return List.of();
    }
    List<String> places = List.of();
    if (rdd.getStorageLevel().isValid()) {
      Object master = rdd.context().env().blockManager().master();
      places =
          GET_LOCATIONS.callForList(BlockManagerId.class, master, block).stream()
              .map(holder -> ExecutorShim.location(holder.host(), holder.executorId()))
              .toList();
    }
    if (places.isEmpty()) {
      places = PREFERRED_LOCATIONS.callForList(String.class, rdd, rdd.partitions()[partition]);
    }
    for (Dependency<?> dependency : dependencies(rdd)) {
      if (dependency instanceof NarrowDependency) {
        for (int parent : GET_PARENTS.callForList(Integer.class, dependency, partition)) {
          places = places.isEmpty() ? locate(dependency.rdd(), parent, seen) : places;
        }
      }
    }
    return places;
  }

  /** The nearest come first. */
  private static Set<RDD<?>> stageOf(RDD<?> last) {
    Set<RDD<?>> seen = new LinkedHashSet<>(List.of(last));
    Deque<RDD<?>> unvisited = new ArrayDeque<>(seen);
    while (!unvisited.isEmpty()) {
      for (Dependency<?> dependency : dependencies(unvisited.remove())) {
        if (dependency instanceof NarrowDependency && seen.add(dependency.rdd())) {
          unvisited.add(dependency.rdd());
        }
      }
    }
    return seen;
  }

  private static List<Dependency<?>> dependencies(RDD<?> rdd) {
    List<Dependency<?>> all = new ArrayList<>();
    DEPENDENCIES.callForList(Dependency.class, rdd).forEach(all::add);
    return all;
  }
}
