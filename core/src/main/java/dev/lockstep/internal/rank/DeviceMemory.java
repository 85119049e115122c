package dev.lockstep.internal.rank;

import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.DeviceBlas;
import dev.lockstep.internal.backend.DeviceDriver;
import dev.lockstep.internal.backend.DeviceFunction;
import dev.lockstep.internal.backend.DeviceInfo;
import dev.lockstep.internal.backend.Fabric;
import dev.lockstep.internal.backend.KernelSource;
import dev.lockstep.internal.backend.Peers;
import dev.lockstep.internal.observe.DeviceUse;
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
final class DeviceMemory {
  /** Beyond this, a program is generating source, and old kernels will not be asked for again. */
  private static final int KERNELS_KEPT = 256;

  private final DeviceDriver driver;
  private final Map<String, Block> kept = new LinkedHashMap<>();
  private final Map<KernelSource, DeviceFunction> kernels = new HashMap<>();

  /** By address, the step that takes a window's registration back. */
  private final Map<Long, Runnable> windows = new HashMap<>();

  /**
   * Freeing a window or pinned memory waits for the device, so it waits here for an idle stream.
   */
  private final Deque<Runnable> deferredFrees = new ArrayDeque<>();

  /** The pinned memory of loading tasks that have ended. */
  private final Deque<Long> spareConveyors = new ArrayDeque<>();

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

  DeviceMemory(DeviceDriver driver, LongSupplier clock) {
    this.driver = driver;
    this.clock = clock;
  }

  DeviceInfo info() {
    return driver.info();
  }

  /** A loader has no lease, so the device can close under it. */
  synchronized void checkOpen() {
    if (closed) {
      throw new BackendException("its executor is shutting down.").asLoss();
    }
  }

  /** The caller holds this object's monitor, where {@link DeviceDriver} asks for it. */
  DeviceDriver driver() {
    return driver;
  }

  /** The caller holds this object's monitor. */
  Map<String, Block> kept() {
    return kept;
  }

  /** The caller holds this object's monitor. */
  Map<KernelSource, DeviceFunction> kernels() {
    return kernels;
  }

  synchronized DeviceBlas blas(Supplier<DeviceBlas> open) {
    if (blas == null) {
      blas = open.get();
    }
    return blas;
  }

  /** Returns {@link Conveyor#BYTES} of staging. */
  long takeConveyor(Wait wait) {
    return pin(Conveyor.BYTES, spareConveyors, wait);
  }

  /** Returns host memory that the device can read and write. */
  long pin(long bytes, Wait wait) {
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

  synchronized void unpin(long address) {
    if (released) {
      return;
    }
    deferredFrees.add(() -> driver.freeStaging(address));
    touch();
    if (isIdle()) {
      freeDeferred();
    }
  }

  synchronized void giveConveyor(long address) {
    spareConveyors.push(address);
    touch();
  }

  synchronized void idleAfter(Duration time) {
    idleNanos = time.toNanos();
  }

  synchronized Fabric fabric(Peers peers) {
    return driver.fabric(peers);
  }

  /**
   * Applies a job's caps. Staging is made now, as pinning beside a pending collective can block.
   */
  void prepare(Options options, Wait wait) {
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
    return allocate(bytes, cap);
  }

  /** The same, under a cap of the caller's. */
  synchronized long allocate(long bytes, long limit) {
    long address = bytes > limit - allocatedBytes ? 0 : driver.allocate(bytes);
    if (address != 0) {
      account(bytes);
    }
    touch();
    return address;
  }

  /** The same, outside the pool. The stream must be idle. */
  synchronized long allocateWindow(long bytes) {
    long address = bytes > cap - allocatedBytes ? 0 : driver.allocateSymmetric(bytes);
    if (address != 0) {
      account(bytes);
      windows.put(address, () -> {});
    }
    return address;
  }

  synchronized void onFree(long window, Runnable deregister) {
    windows.put(window, deregister);
  }

  synchronized void free(Block block) {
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
  synchronized void freeDeferred() {
    List<Runnable> steps = List.copyOf(deferredFrees);
    deferredFrees.clear();
    Cleanup.all(steps);
  }

  /** Needs no lock, whose holder may be stuck inside the backend. */
  DeviceUse glance() {
    return new DeviceUse(info().name(), allocatedBytes, peakBytes, info().totalBytes());
  }

  private void account(long change) {
    long now = allocatedBytes + change;
    allocatedBytes = now;
    peakBytes = Math.max(peakBytes, now);
  }

  synchronized MemoryUse use() {
    return new MemoryUse(allocatedBytes, driver.reservedBytes(), stagingBytes, driver.freeBytes());
  }

  /** Gives the pool's unused memory back if the stream is idle, and returns whether it was. */
  synchronized boolean tryTrim() {
    if (!isIdle()) {
      return false;
    }
    freeDeferred();
    driver.trim();
    return true;
  }

  /** Other libraries share the device, so memory that has lain unused goes back. */
  synchronized void shrinkIfIdle(boolean stagingToo, BooleanSupplier safe) {
    boolean due = !trimmed || (stagingToo && stagingBytes > 0);
    if (closed || !due || clock.getAsLong() - lastUse < idleNanos || !safe.getAsBoolean()) {
      return;
    }
    lastUse = clock.getAsLong(); // So that a device in error is not asked again at once.
    if (tryTrim()) {
      trimmed = true;
      freeConveyors();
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
    List<Runnable> steps = new ArrayList<>();
    kept.values().stream()
        .filter(block -> block.count() > 0)
        .forEach(block -> steps.add(() -> free(block)));
    steps.addAll(
        List.of(
            this::freeDeferred,
            this::unloadKernels,
            blas == null ? () -> {} : blas::close,
            this::freeConveyors,
            this::freeStaging,
            () -> released = true,
            driver::close));
    Cleanup.all(steps);
  }

  private void freeConveyors() {
    while (!spareConveyors.isEmpty()) {
      driver.freeStaging(spareConveyors.pop());
    }
  }

  private void unloadKernels() {
    List<Runnable> steps =
        kernels.values().stream().<Runnable>map(kernel -> kernel::unload).toList();
    kernels.clear();
    Cleanup.all(steps);
  }

  private synchronized boolean isIdle() {
    return driver.stream().isComplete(driver.stream().lastTicket());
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
