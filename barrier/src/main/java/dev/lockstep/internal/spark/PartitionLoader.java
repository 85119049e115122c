package dev.lockstep.internal.spark;

import dev.lockstep.BlockSink;
import java.io.Serializable;
import java.util.Iterator;
import java.util.Optional;

/** A loader that also tells the driver something small about its partition. */
public interface PartitionLoader<T, S extends Serializable> extends Serializable {
  S load(Iterator<T> rows, BlockSink sink) throws Exception;

  /** Returns whether a partition's blocks must stay on one rank, if each rank can have one. */
  default boolean prefersWholePartitions() {
    return false;
  }

  /**
   * Returns a loader that makes at least that many blocks of a partition, if there can be one.
   *
   * @param summary what this loader said of the partition
   */
  default Optional<PartitionLoader<T, S>> inParts(int partition, S summary, int parts) {
    return Optional.empty();
  }
}
