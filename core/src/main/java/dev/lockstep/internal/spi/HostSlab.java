package dev.lockstep.internal.spi;

/** Host memory that a device is to use in place. Its contents are undefined. */
public interface HostSlab {
  /** Pins it, and returns its address. It needs the device's lock, and an idle stream. */
  long pin();

  /** Frees it. Once it is pinned, this too needs the lock and an idle stream. */
  void close();

  /** Returns one that {@link DeviceDriver#allocateStaging} allocates as it pins. */
  static HostSlab ofStaging(DeviceDriver driver, long bytes) {
    return new HostSlab() {
      private long address;

      @Override
      public long pin() {
        address = driver.allocateStaging(bytes);
        return address;
      }

      @Override
      public void close() {
        if (address != 0) {
          driver.freeStaging(address);
        }
      }
    };
  }
}
