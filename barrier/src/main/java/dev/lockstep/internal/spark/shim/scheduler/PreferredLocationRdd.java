package dev.lockstep.internal.spark.shim.scheduler;

import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;

/** An RDD with its parent's rows, whose partitions each prefer one given location. */
public class PreferredLocationRdd<T> extends RDD<T> {
  private static final long serialVersionUID = 1;

  private final RDD<T> parent;
  private final transient List<String> locations;

  public PreferredLocationRdd(RDD<T> parent, List<String> locations) {
    super(parent, parent.elementClassTag());
    this.parent = parent;
    this.locations = locations;
  }

  @Override
  public Partition[] getPartitions() {
    return parent.partitions();
  }

  @Override
  public scala.collection.Iterator<T> compute(Partition partition, TaskContext context) {
    // Lazily, so that a misplaced stage neither reads its input nor caches it in the wrong place.
    return ScalaBridge.toScala(
        new Iterator<T>() {
          private scala.collection.@Nullable Iterator<T> rows;

          @Override
          public boolean hasNext() {
            return rows().hasNext();
          }

          @Override
          public T next() {
            return rows().next();
          }

          private scala.collection.Iterator<T> rows() {
            if (rows == null) {
              rows = parent.iterator(partition, context);
            }
            return rows;
          }
        });
  }

  /** This type overrides the method in Scala 2.13, and the compiler's bridge does in 2.12. */
  @Override
  public scala.collection.immutable.Seq<String> getPreferredLocations(Partition partition) {
    return ScalaBridge.listOf(List.of(locations.get(partition.index())));
  }
}
