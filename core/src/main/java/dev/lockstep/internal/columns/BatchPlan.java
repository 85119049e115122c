package dev.lockstep.internal.columns;

import dev.lockstep.internal.buffer.TaskView;
import java.util.List;

/**
 * Where a minibatch's rows come from, and where they go. Each block is an allocation of its own, so
 * the copy finds a row through a table of addresses.
 *
 * @param size the rows of a batch
 * @param firstRows by block, the number of its first row
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record BatchPlan(
    BatchOrder order, int size, long[] firstRows, TaskView weights, List<Column> columns) {

  /**
   * One column's part.
   *
   * @param sources the addresses of its buffers in the first block, then in the second, and so on
   * @param targets its buffers in the batch
   */
  record Column(StoredColumn form, long[] sources, List<TaskView> targets) {}
}
