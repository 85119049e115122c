package dev.lockstep.internal.bootstrap;

import dev.lockstep.internal.comm.DeviceRegistry;
import dev.lockstep.internal.resident.ResidentStore;
import java.util.function.LongSupplier;

/**
 * What an executor keeps from task to task: its open devices and its resident data. Thread safe.
 */
public final class ExecutorRuntime implements AutoCloseable {
  private final DeviceRegistry devices;
  private final ResidentStore store;

  /** The clock, in nanoseconds, decides when a pool is idle. */
  public ExecutorRuntime(LongSupplier clock) {
    this.devices = new DeviceRegistry(clock);
    this.store = new ResidentStore(devices);
  }

  public DeviceRegistry devices() {
    return devices;
  }

  public ResidentStore store() {
    return store;
  }

  /** Releases the communicators, the data and the devices, within a bounded time. */
  @Override
  public void close() {
    devices.close(store::close);
  }
}
