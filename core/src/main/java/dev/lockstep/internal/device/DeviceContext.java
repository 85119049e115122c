package dev.lockstep.internal.device;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.resident.PinnedUploader;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.util.Cleanup;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A device's driver, its lock, and the accounts of what is on it. It outlives tasks. Thread safe:
 * its monitor is the lock that {@link DeviceDriver} asks for.
 */
public final class DeviceContext {
  /** Beyond this, a program is generating source, and old kernels will not be asked for again. */
  private static final int KERNELS_KEPT = 256;

  private final DeviceDriver driver;
  private final Map<String, MemoryRange> kept = new LinkedHashMap<>();
  private final Map<KernelSource, DeviceFunction> kernels = new HashMap<>();

  /** By address, the step that takes a window's registration back. */
  private final Map<Long, Runnable> windows = new HashMap<>();

  /**
   * Freeing a window or pinned memory waits for the device, so it waits here for an idle stream.
   */
  private final Deque<Runnable> deferredFrees = new ArrayDeque<>();

  /** The pinned memory of loading tasks that have ended. */
  private final Deque<Long> spareUploaders = new ArrayDeque<>();

  private final LongSupplier clock;
  private @Nullable DeviceBlas blas;
  private long cap;
  private long idleNanos;
  private volatile long allocatedBytes;
  private volatile long peakBytes;
  private long stagingAddress;
  private long stagingBytes;
  private long lastUse;
  private boolean trimmed = true;
  private boolean closed;
  private boolean released;

  public DeviceContext(DeviceDriver driver, LongSupplier clock) {
    this.driver = driver;
    this.clock = clock;
  }

  public DeviceInfo info() {
    return driver.info();
  }

  /** A loader has no lease, so the device can close under it. */
  public synchronized void checkOpen() {
    if (closed) {
      throw new BackendException("its executor is shutting down.").asLoss();
    }
  }

  /** The caller holds this object's monitor, where {@link DeviceDriver} asks for it. */
  public DeviceDriver driver() {
    return driver;
  }

  /** The caller holds this object's monitor. */
  public Map<String, MemoryRange> kept() {
    return kept;
  }

  /** The caller holds this object's monitor. */
  public Map<KernelSource, DeviceFunction> kernels() {
    return kernels;
  }

  public synchronized DeviceBlas blas(Supplier<DeviceBlas> open) {
    if (blas == null) {
      blas = open.get();
    }
    return blas;
  }

  /** Returns {@link PinnedUploader#BYTES} of staging. */
  public long takeUploader(Wait wait) {
    return pin(PinnedUploader.BYTES, spareUploaders, wait);
  }

  /** Returns host memory that the device can read and write. */
  public long pin(long bytes, Wait wait) {
    return pin(bytes, new ArrayDeque<>(), wait);
  }

  /** Pinning beside a pending collective can block. */
  private long pin(long bytes, Deque<Long> spare, Wait wait) {
    for (; ; wait.pause()) {
      synchronized (this) {
        checkOpen();
        if (!spare.isEmpty()) {
          return spare.pop();
        }
        if (isIdle()) {
          return driver.allocateStaging(bytes);
        }
      }
    }
  }

  public synchronized void unpin(long address) {
    if (released) {
      return;
    }
    deferredFrees.add(() -> driver.freeStaging(address));
    touch();
    if (isIdle()) {
      freeDeferred();
    }
  }

  public synchronized void giveUploader(long address) {
    spareUploaders.push(address);
    touch();
  }

  public synchronized void idleAfter(Duration time) {
    idleNanos = time.toNanos();
  }

  public synchronized CommFamily family(Peers peers) {
    return driver.family(peers);
  }

  /**
   * Applies a job's caps. Staging is made now, as pinning beside a pending collective can block.
   */
  public void prepare(Options options, Wait wait) {
    awaitIdle(wait);
    synchronized (this) {
      cap = options.get(Setting.MAX_DEVICE_MEMORY).orElse(info().defaultCap());
      idleAfter(options.get(Setting.IDLE_TIMEOUT));
      lastUse = clock.getAsLong();
      long wanted = options.get(Setting.MAX_HOST_MEMORY);
      if (stagingBytes != wanted) {
        freeStaging();
        stagingAddress = driver.allocateStaging(wanted);
        stagingBytes = wanted;
      }
      freeDeferred();
      if (kernels.size() > KERNELS_KEPT) {
        unloadKernels();
      }
      if (driver.reservedBytes() > cap) {
        driver.trim();
      }
    }
  }

  public synchronized long stagingAddress() {
    return stagingAddress;
  }

  public synchronized long stagingBytes() {
    return stagingBytes;
  }

  public synchronized long cap() {
    return cap;
  }

  public synchronized long allocatedBytes() {
    return allocatedBytes;
  }

  /** Returns 0 if the cap or the device does not allow it. */
  public synchronized long allocate(long bytes) {
    return allocate(bytes, cap);
  }

  /** The same, under a cap of the caller's. */
  public synchronized long allocate(long bytes, long limit) {
    long address = bytes > limit - allocatedBytes ? 0 : driver.allocate(bytes);
    if (address != 0) {
      account(bytes);
    }
    touch();
    return address;
  }

  /** The same, outside the pool. The stream must be idle. */
  public synchronized long allocateWindow(long bytes) {
    long address = bytes > cap - allocatedBytes ? 0 : driver.allocateSymmetric(bytes);
    if (address != 0) {
      account(bytes);
      windows.put(address, () -> {});
    }
    return address;
  }

  public synchronized void onFree(long window, Runnable deregister) {
    windows.put(window, deregister);
  }

  public synchronized void free(MemoryRange block) {
    if (released) {
      return; // A killed loader outlived the device, and the pool went with that.
    }
    account(-block.bytes());
    touch();
    Runnable deregister = windows.remove(block.address());
    if (deregister != null) {
      deferredFrees.add(deregister);
      deferredFrees.add(() -> driver.freeSymmetric(block.address()));
    } else {
      driver.free(block.address(), block.bytes());
    }
  }

  /** The stream must be idle. */
  public synchronized void freeDeferred() {
    List<Runnable> steps = List.copyOf(deferredFrees);
    deferredFrees.clear();
    Cleanup.all(steps);
  }

  /** Needs no lock, whose holder may be stuck inside the backend. */
  public DeviceUse glance() {
    return new DeviceUse(info().name(), allocatedBytes, peakBytes, info().totalBytes());
  }

  private void account(long change) {
    long now = allocatedBytes + change;
    allocatedBytes = now;
    peakBytes = Math.max(peakBytes, now);
  }

  public synchronized MemoryUse use() {
    return new MemoryUse(allocatedBytes, driver.reservedBytes(), stagingBytes, driver.freeBytes());
  }

  /** Gives the pool's unused memory back if the stream is idle, and returns whether it was. */
  public synchronized boolean tryTrim() {
    if (!isIdle()) {
      return false;
    }
    freeDeferred();
    driver.trim();
    return true;
  }

  /** Other libraries share the device, so memory that has lain unused goes back. */
  public synchronized void shrinkIfIdle(boolean stagingToo, BooleanSupplier safe) {
    boolean due = !trimmed || (stagingToo && stagingBytes > 0);
    if (closed || !due || clock.getAsLong() - lastUse < idleNanos || !safe.getAsBoolean()) {
      return;
    }
    lastUse = clock.getAsLong(); // So that a device in error is not asked again at once.
    if (tryTrim()) {
      trimmed = true;
      freeUploaders();
      if (stagingToo) {
        freeStaging();
      }
    }
  }

  public void awaitIdle(Wait wait) {
    while (!isIdle()) {
      wait.pause();
    }
  }

  public synchronized void close() {
    closed = true;
    List<Runnable> steps = new ArrayList<>();
    kept.values().stream()
        .filter(block -> block.count() > 0)
        .forEach(block -> steps.add(() -> free(block)));
    steps.addAll(
        List.of(
            this::freeDeferred,
            this::unloadKernels,
            blas == null ? () -> {} : blas::close,
            this::freeUploaders,
            this::freeStaging,
            () -> released = true,
            driver::close));
    Cleanup.all(steps);
  }

  private void freeUploaders() {
    while (!spareUploaders.isEmpty()) {
      driver.freeStaging(spareUploaders.pop());
    }
  }

  private void unloadKernels() {
    List<Runnable> steps =
        kernels.values().stream().<Runnable>map(kernel -> kernel::unload).toList();
    kernels.clear();
    Cleanup.all(steps);
  }

  private synchronized boolean isIdle() {
    return driver.stream().isComplete(driver.stream().lastSequence());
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
