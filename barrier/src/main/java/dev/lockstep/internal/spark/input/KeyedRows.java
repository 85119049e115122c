package dev.lockstep.internal.spark.input;

import dev.lockstep.barrier.RowKey;
import dev.lockstep.internal.spark.shim.TaskShim;
import java.util.Objects;
import org.apache.spark.HashPartitioner;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;

/** Shuffles rows so that a key's partition, modulo the ranks, is the same for any input. */
public final class KeyedRows {
  private KeyedRows() {}

  /** It keeps about as many partitions, so that all cores still load. */
  public static <T> RDD<T> of(RDD<T> rows, RowKey<T> key, int ranks) {
    int partitions = ranks * Math.max(1, (rows.getNumPartitions() + ranks - 1) / ranks);
    return rows.toJavaRDD()
        .keyBy(row -> hash(key.of(row)))
        .partitionBy(new HashPartitioner(partitions))
        .values()
        .rdd();
  }

  /** Public only because a serialisable lambda calls it. */
  public static int hash(@Nullable Object key) {
    if (key != null && key.getClass().isArray()) {
      throw new IllegalArgumentException(
          "The key is an array, whose hashCode ignores its contents. Return a List or a String.");
    }
    // Mixed, since keys such as even numbers would leave ranks empty.
    return TaskShim.murmur3(
        Objects.hashCode(key instanceof Enum<?> constant ? constant.name() : key));
  }
}
