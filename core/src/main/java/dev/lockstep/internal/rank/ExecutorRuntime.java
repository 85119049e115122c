package dev.lockstep.internal.rank;

import java.util.function.LongSupplier;

/**
 * What an executor keeps from task to task: its open devices and its resident data. Thread safe.
 */
public final class ExecutorRuntime implements AutoCloseable {
  private final Slots devices;
  private final Depot store;

  /** The clock, in nanoseconds, decides when a pool is idle. */
  public ExecutorRuntime(LongSupplier clock) {
    this.devices = new Slots(clock);
    this.store = new Depot(devices);
  }

  public Slots devices() {
    return devices;
  }

  public Depot store() {
    return store;
  }

  /** Releases all of it, within a bounded time. */
  @Override
  public void close() {
    devices.close(store::close);
  }
}
