package dev.lockstep;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/**
 * One rank's share of resident data: blocks in the order of their partitions, and then of their
 * loading. It ends with its task, and serves one thread at a time.
 */
public interface Shard {
  /** Returns the size of all its blocks. */
  long bytes();

  /**
   * Returns whether some blocks did not fit on the device, and are read from host memory at each
   * use.
   */
  boolean isStreamed();

  /** Returns the size that one batch, or one scratch buffer of a pass over it, should keep to. */
  @Experimental
  default long workspaceBytes() {
    return 256L << 20;
  }

  /**
   * Makes one pass over the blocks, which stay valid until the task ends. A streamed shard comes in
   * several batches, so that buffers with the size of a batch fit on the device. Any other has one,
   * or none if it is empty.
   */
  void forEachBatch(Consumer<List<ResidentBlock>> action);

  /**
   * Returns memory for what a run derives from its rows, which lasts until the task ends. Like a
   * block, it spills to the host if the device is full. Its contents are undefined.
   *
   * @throws OutOfDeviceMemoryException if it fits neither the device nor the host
   */
  @Experimental
  default DeviceView allocate(ElementType type, long count) {
    throw new UnsupportedOperationException(getClass().getName() + " lacks allocate().");
  }

  /** Makes one pass, a block at a time. */
  default void forEachBlock(Consumer<ResidentBlock> action) {
    forEachBatch(batch -> batch.forEach(action));
  }

  /** Returns the blocks, which stay valid until the task ends. */
  @Experimental
  default List<ResidentBlock> blocks() {
    List<ResidentBlock> blocks = new ArrayList<>();
    forEachBatch(blocks::addAll);
    return Collections.unmodifiableList(blocks);
  }

  /** Returns the number of this rank's rows. Only data from {@code loadColumns} has rows. */
  @Experimental
  default long rows() {
    throw lacksColumns();
  }

  /**
   * Returns the number of elements in each row of a loaded column, which is the same on all ranks.
   * It is 0 for arrays or vectors if no rank has a row.
   */
  @Experimental
  default int width(String column) {
    throw lacksColumns();
  }

  /**
   * Returns this rank's rows in shuffled batches of {@code size} rows. All ranks must call it, to
   * agree on the number of batches. The same seed gives the same batches, on every backend.
   */
  @Experimental
  default Minibatches minibatches(int size, long seed) {
    throw lacksColumns();
  }

  private static UnsupportedOperationException lacksColumns() {
    return new UnsupportedOperationException(
        "This shard has a loader's blocks, and no rows or columns. Load it with loadColumns().");
  }
}
