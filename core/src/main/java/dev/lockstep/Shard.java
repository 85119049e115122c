package dev.lockstep;

import java.util.List;
import java.util.function.Consumer;

/**
 * One rank's share of resident data: blocks in the order of their partitions, and then of their
 * loading. It ends with its task, and serves one thread at a time.
 */
public interface Shard {
  /** Returns the size of all its blocks. */
  long bytes();

  /** Returns whether some blocks lie in host memory, and cross to the device in each pass. */
  boolean isStreamed();

  /**
   * Makes one pass over the blocks. Unless the shard is streamed there is one batch, which stays
   * valid until the task ends. A streamed shard's batch is valid only inside the action, though
   * calls that the action has queued on it still finish. An empty shard has no batch.
   */
  void forEachBatch(Consumer<List<ResidentBlock>> action);

  /** Makes one pass, a block at a time. */
  default void forEachBlock(Consumer<ResidentBlock> action) {
    forEachBatch(batch -> batch.forEach(action));
  }
}
