package dev.lockstep.internal.backend;

import dev.lockstep.internal.Options;
import dev.lockstep.internal.Watch;

/**
 * One rank's end of a backend's communicator and all of its splits, which fail and end together.
 */
public interface Fabric {
  /** Connects to the peers. After a failure, only {@link #abort} may follow. */
  Collectives connect(Options options, Watch watch);

  /** Throws if an operation has failed. A ticket that is complete does not show that. */
  void checkHealth();

  /**
   * Ends pending operations and releases everything, without the peers' help. It is called once, in
   * any state, on a thread of its own and without the device's lock.
   */
  void abort();
}
