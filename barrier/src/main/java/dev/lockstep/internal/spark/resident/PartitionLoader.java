package dev.lockstep.internal.spark.resident;

import dev.lockstep.BlockSink;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.internal.columns.ColumnLayout;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/**
 * The code that turns one partition's rows into blocks, and returns a small summary of them to the
 * driver.
 */
public interface PartitionLoader<T, S extends Serializable> extends Serializable {
  S load(Iterator<T> rows, BlockSink sink) throws Exception;

  /** Returns whether a partition's blocks must stay on one rank, if each rank can have one. */
  default boolean prefersWholePartitions() {
    return false;
  }

  /** Returns the loader for partitions that must each be spread over this many ranks. */
  default PartitionLoader<T, S> spreadingOver(int ranks) {
    return this;
  }

  /** Returns the columns of its blocks, if it loads such, from all partitions' summaries. */
  default Optional<ColumnLayout> columns(List<S> summaries) {
    return Optional.empty();
  }

  /** A user's loader, which says nothing, and may count on a partition's blocks being together. */
  record OfUser<T>(BlockLoader<T> loader) implements PartitionLoader<T, Boolean> {
    @Override
    public Boolean load(Iterator<T> rows, BlockSink sink) throws Exception {
      loader.load(rows, sink);
      return true;
    }

    @Override
    public boolean prefersWholePartitions() {
      return true;
    }
  }
}
