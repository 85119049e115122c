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
   * Throws if a thread is inside a launch whose wait must end. That thread cannot look for itself,
   * so another calls this, without the device's lock. The abort that follows frees the thread.
   */
  default void checkLaunch() {}

  /**
   * Returns a graph of what the steps queue on the main stream, which must be idle. The backend may
   * run {@code steps} now, or at each launch.
   */
  BackendGraph capture(Runnable steps);

  /**
   * Ends pending operations and releases everything, without the peers' help. It is called once, in
   * any state, on a thread of its own and without the device's lock.
   */
  void abort();
}
