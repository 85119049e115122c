package dev.lockstep.internal.backend;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.Watch;

/**
 * One rank's end of a backend's communicator. An operation takes the next ticket of the device's
 * stream, under the rules of {@link DeviceDriver}. It may wait for peers under its watch, naming
 * {@code call}.
 */
public interface Collectives {
  /** Connects to the peers. After a failure, only {@link #abort} may follow. */
  void connect(Watch watch);

  void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Watch watch, Object call);

  void broadcast(long address, long bytes, int root, Watch watch, Object call);

  /** Throws if an operation has failed. A ticket that is complete does not show that. */
  void checkHealth();

  /**
   * Ends pending operations and releases everything, without the peers' help. It is called once, in
   * any state, on a thread of its own and without the device's lock.
   */
  void abort();
}
