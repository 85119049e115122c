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
}
