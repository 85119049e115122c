package dev.lockstep.internal.spi.comm;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.failure.WaitPolicy;

/**
 * One rank's end of a backend's communicator and all of its splits, which fail and end together.
 */
public interface CommFamily {
  /** Connects to the peers. After a failure, only {@link #abort} may follow. */
  BackendComm connect(Options options, WaitPolicy policy);

  /** Throws if an operation has failed. {@code BackendStream.isComplete} does not show that. */
  void checkHealth();

  /**
   * Ends pending operations and releases everything, without the peers' help. It is called once, in
   * any state, on a thread of its own and without the device's lock.
   */
  void abort();
}
