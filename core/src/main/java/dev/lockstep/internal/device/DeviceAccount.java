package dev.lockstep.internal.device;

import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.spi.DeviceInfo;
import java.util.concurrent.atomic.AtomicLong;

/** The bytes in buffers on one device, over all of an executor's pools there. Thread safe. */
public final class DeviceAccount {
  private final DeviceInfo info;
  private final AtomicLong allocated = new AtomicLong();
  private final AtomicLong peak = new AtomicLong();

  public DeviceAccount(DeviceInfo info) {
    this.info = info;
  }

  void add(long change) {
    peak.accumulateAndGet(allocated.addAndGet(change), Math::max);
  }

  /** It takes no lock, since the holder of the device's may be stuck inside the backend. */
  public DeviceUse glance() {
    return new DeviceUse(info.name(), allocated.get(), peak.get(), info.totalBytes());
  }
}
