package dev.lockstep.internal.rank;

import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.DeviceDriver;
import dev.lockstep.internal.backend.DeviceInfo;
import dev.lockstep.internal.backend.Peers;
import java.util.function.LongSupplier;

/**
 * A device's driver, its lock, and the accounts of its pool and staging memory. It outlives tasks.
 * Thread safe: its monitor is the lock that {@link DeviceDriver} asks for.
 */
final class DeviceMemory {
  private final DeviceDriver driver;
  private final LongSupplier clock;
  private long cap;
  private long idleNanos;
  private long allocatedBytes;
  private long stagingAddress;
  private long stagingBytes;
  private long lastUse;
  private boolean trimmed = true;
  private boolean closed;

  DeviceMemory(DeviceDriver driver, LongSupplier clock) {
    this.driver = driver;
    this.clock = clock;
  }

  DeviceInfo info() {
    return driver.info();
  }

  /** The caller holds this object's monitor, except for {@link DeviceDriver#advance}. */
  DeviceDriver driver() {
    return driver;
  }

  synchronized Collectives collectives(Peers peers) {
    return driver.collectives(peers);
  }

  /**
   * Applies a job's caps. Staging is made now, as pinning beside a pending collective can block.
   */
  void prepare(Options options, Wait wait) {
    awaitIdle(wait);
    synchronized (this) {
      cap = options.get(Setting.MAX_DEVICE_MEMORY).orElse(info().defaultCap());
      idleNanos = options.get(Setting.IDLE_TIMEOUT).toNanos();
      lastUse = clock.getAsLong();
      long wanted = options.get(Setting.MAX_HOST_MEMORY);
      if (stagingBytes != wanted) {
        freeStaging();
        stagingAddress = driver.allocateStaging(wanted);
        stagingBytes = wanted;
      }
      if (driver.reservedBytes() > cap) {
        driver.trim();
      }
    }
  }

  synchronized long stagingAddress() {
    return stagingAddress;
  }

  synchronized long stagingBytes() {
    return stagingBytes;
  }

  synchronized long cap() {
    return cap;
  }

  synchronized long allocatedBytes() {
    return allocatedBytes;
  }

  /** Returns 0 if the cap or the device does not allow it. */
  synchronized long allocate(long bytes) {
    long address = bytes > cap - allocatedBytes ? 0 : driver.allocate(bytes);
    if (address != 0) {
      allocatedBytes += bytes;
    }
    touch();
    return address;
  }

  synchronized void free(long address, long bytes) {
    allocatedBytes -= bytes;
    touch();
    driver.free(address, bytes);
  }

  synchronized MemoryUse use() {
    return new MemoryUse(allocatedBytes, driver.reservedBytes(), stagingBytes, driver.freeBytes());
  }

  /** Gives the pool's unused memory back if the stream is idle, and returns whether it was. */
  synchronized boolean tryTrim() {
    if (!isIdle()) {
      return false;
    }
    driver.trim();
    return true;
  }

  /** Other libraries share the device, so memory that has lain unused goes back. */
  synchronized void shrinkIfIdle(boolean stagingToo) {
    boolean due = !trimmed || (stagingToo && stagingBytes > 0);
    if (closed || !due || clock.getAsLong() - lastUse < idleNanos) {
      return;
    }
    lastUse = clock.getAsLong(); // So that a device in error is not asked again at once.
    if (tryTrim()) {
      trimmed = true;
      if (stagingToo) {
        freeStaging();
      }
    }
  }

  void awaitIdle(Wait wait) {
    while (!isIdle()) {
      wait.pause();
    }
  }

  synchronized void close() {
    closed = true;
    Cleanup.all(this::freeStaging, driver::close);
  }

  private synchronized boolean isIdle() {
    return driver.isComplete(driver.lastTicket());
  }

  private void touch() {
    lastUse = clock.getAsLong();
    trimmed = false;
  }

  private void freeStaging() {
    if (stagingBytes > 0) {
      stagingBytes = 0;
      driver.freeStaging(stagingAddress);
    }
  }
}
