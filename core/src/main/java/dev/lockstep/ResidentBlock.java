package dev.lockstep;

/**
 * The buffers of one call of {@link BlockSink#add}. What a run writes into them stays for later
 * runs, unless its rank moves to another executor, where the partition is loaded again.
 */
public interface ResidentBlock {
  /** Returns the partition whose loader added it. */
  int partition();

  /** Returns the number of buffers. */
  int size();

  /** Returns a buffer, by its index among the arguments of {@link BlockSink#add}. */
  DeviceView buffer(int index);

  /** Returns the number of rows. Only data from {@code loadColumns} has rows. */
  @Experimental
  default int rows() {
    throw lacksColumns();
  }

  /** Returns a loaded column, or a column of state, as a matrix over the block's own memory. */
  @Experimental
  default Matrix matrix(String column) {
    throw lacksColumns();
  }

  private static UnsupportedOperationException lacksColumns() {
    return new UnsupportedOperationException(
        "This block has a loader's buffers, and no rows or columns. Call buffer(), or load it with"
            + " loadColumns().");
  }
}
