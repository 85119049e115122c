package dev.lockstep.internal.spi.comm;

import dev.lockstep.internal.failure.WaitPolicy;

/** Operations of the main stream that a {@link CommFamily} has captured, to queue many times. */
public interface BackendGraph {
  /** Queues the operations. It names {@code what} in its errors. */
  void launch(WaitPolicy policy, Object what);

  /** Releases it. Launches that are pending still run. It may follow an abort. */
  void close();
}
