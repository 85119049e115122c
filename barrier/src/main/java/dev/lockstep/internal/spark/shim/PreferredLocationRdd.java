package dev.lockstep.internal.spark.shim;

import dev.lockstep.internal.spark.placement.RankSlot;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;

/** Its parent's rows, with each partition preferring the executor of one slot. */
public class PreferredLocationRdd<T> extends RDD<T> {
  private static final long serialVersionUID = 1;

  private final RDD<T> parent;
  private final transient List<RankSlot> slots;

  public PreferredLocationRdd(RDD<T> parent, List<RankSlot> slots) {
    super(parent, parent.elementClassTag());
    this.parent = parent;
    this.slots = slots;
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
    return ScalaBridge.listOf(List.of(slots.get(partition.index()).location()));
  }
}
