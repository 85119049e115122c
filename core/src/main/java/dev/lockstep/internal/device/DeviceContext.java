package dev.lockstep.internal.device;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.HostSlab;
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
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An open device with all that lasts on it from task to task: the driver, the memory accounts,
 * pinned memory, kept buffers and loaded kernels.
 *
 * <p>Thread safe: its methods take the {@link DeviceLock}. "The stream" is the main one, on which
 * collectives run.
 */
public final class DeviceContext {
  /** The pinned memory of one loading task. All have one size, so that tasks can reuse them. */
  public static final long UPLOAD_BUFFER_BYTES = 4 << 20;

  /**
   * With more kernels than this, a program is generating source, and will not ask for old ones
   * again.
   */
  private static final int KERNELS_KEPT = 256;

  private final DeviceLock lock = new DeviceLock();
  private final DeviceDriver driver;
  private final Preloader preloader;

  @GuardedBy("lock")
  private final Map<String, MemoryRange> kept = new LinkedHashMap<>();

  @GuardedBy("lock")
  private final Map<KernelSource, DeviceFunction> kernels = new HashMap<>();

  /** For each symmetric window's address, the step that deregisters it. */
  @GuardedBy("lock")
  private final Map<Long, Runnable> windows = new HashMap<>();

  /**
   * Frees of windows and pinned memory. They block until the device is idle, so they are put off
   * until it is.
   */
  @GuardedBy("lock")
  private final Deque<Runnable> deferredFrees = new ArrayDeque<>();

  /** The pinned memory of loading tasks that have ended. */
  @GuardedBy("lock")
  private final Deque<Long> spareUploadBuffers = new ArrayDeque<>();

  private final LongSupplier clock;

  @GuardedBy("lock")
  private @Nullable DeviceBlas blas;

  @GuardedBy("lock")
  private long cap;

  @GuardedBy("lock")
  private long idleNanos;

  private final DeviceAccount account;

  @GuardedBy("lock")
  private long allocatedBytes;

  @GuardedBy("lock")
  private long stagingAddress;

  @GuardedBy("lock")
  private long stagingBytes;

  @GuardedBy("lock")
  private long lastUse;

  @GuardedBy("lock")
  private boolean trimmed = true;

  @GuardedBy("lock")
  private boolean closed;

  @GuardedBy("lock")
  private boolean released;

  public DeviceContext(DeviceDriver driver, DeviceAccount account, LongSupplier clock) {
    this.account = account;
    this.driver = driver;
    this.preloader = new Preloader(driver);
    this.clock = clock;
  }

  public DeviceInfo info() {
    return driver.info();
  }

  /**
   * Throws if the device has been closed. That can happen to a loading task, which holds no lease.
   */
  public void checkOpen() {
    synchronized (lock) {
      if (closed) {
        throw new BackendException("its executor is shutting down.").asLoss();
      }
    }
  }

  public DeviceLock lock() {
    return lock;
  }

  /** Returns the driver. Hold the {@link #lock} around the calls for which it asks that. */
  public DeviceDriver driver() {
    return driver;
  }

  public Preloader preloader() {
    return preloader;
  }

  /** Records a buffer that stays on the device after its task, under a name. */
  public void keep(String name, MemoryRange range) {
    synchronized (lock) {
      kept.put(name, range);
    }
  }

  public @Nullable MemoryRange kept(String name) {
    synchronized (lock) {
      return kept.get(name);
    }
  }

  public List<String> keptNames() {
    synchronized (lock) {
      return List.copyOf(kept.keySet());
    }
  }

  /** Forgets a kept buffer, which the caller then frees. */
  public void forgetKept(String name) {
    synchronized (lock) {
      kept.remove(name);
    }
  }

  /** Returns a kernel that this or an earlier task has loaded. */
  public Optional<DeviceFunction> loadedKernel(KernelSource source) {
    synchronized (lock) {
      return Optional.ofNullable(kernels.get(source));
    }
  }

  /** Loads a kernel, unless another thread just has. The stream must be idle. */
  public DeviceFunction loadKernel(KernelSource source, Supplier<DeviceFunction> load) {
    synchronized (lock) {
      return kernels.computeIfAbsent(source, unused -> load.get());
    }
  }

  public DeviceBlas blas(Supplier<DeviceBlas> open) {
    synchronized (lock) {
      if (blas == null) {
        blas = open.get();
      }
      return blas;
    }
  }

  /** Returns {@link #UPLOAD_BUFFER_BYTES} of pinned memory, from an earlier loader if it can. */
  public long takeUploadBuffer(Wait wait) {
    for (; ; wait.pause()) {
      synchronized (lock) {
        checkOpen();
        if (!spareUploadBuffers.isEmpty()) {
          return spareUploadBuffers.pop();
        }
        if (isIdle()) {
          return driver.allocateStaging(UPLOAD_BUFFER_BYTES);
        }
      }
    }
  }

  /**
   * Pins a slab and returns its address. It waits for an idle stream first, since pinning while a
   * collective is pending can block.
   */
  public long pin(HostSlab slab, Wait wait) {
    for (; ; wait.pause()) {
      synchronized (lock) {
        checkOpen();
        if (isIdle()) {
          return slab.pin();
        }
      }
    }
  }

  /**
   * Runs a step that frees memory and would wait for the device, now or when the stream is next
   * idle.
   */
  public void freeWhenIdle(Runnable free) {
    synchronized (lock) {
      if (released) {
        return;
      }
      deferredFrees.add(free);
      touch();
      if (isIdle()) {
        freeDeferred();
      }
    }
  }

  public void returnUploadBuffer(long address) {
    synchronized (lock) {
      spareUploadBuffers.push(address);
      touch();
    }
  }

  public void idleAfter(Duration time) {
    synchronized (lock) {
      idleNanos = time.toNanos();
    }
  }

  public CommFamily family(Peers peers) {
    synchronized (lock) {
      return driver.family(peers);
    }
  }

  /**
   * Applies a job's memory options before its task starts. The staging memory is pinned now, since
   * doing that while a collective is pending can block.
   */
  public void prepare(Options options, Wait wait) {
    awaitIdle(wait);
    synchronized (lock) {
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

  public long stagingAddress() {
    synchronized (lock) {
      return stagingAddress;
    }
  }

  public long stagingBytes() {
    synchronized (lock) {
      return stagingBytes;
    }
  }

  public long cap() {
    synchronized (lock) {
      return cap;
    }
  }

  public long allocatedBytes() {
    synchronized (lock) {
      return allocatedBytes;
    }
  }

  /**
   * Returns the address of memory from the pool, or 0 if the cap or the device does not allow it.
   */
  public long allocate(long bytes) {
    synchronized (lock) {
      return allocate(bytes, cap);
    }
  }

  /** Like {@link #allocate(long)}, under the caller's cap in place of the job's. */
  public long allocate(long bytes, long limit) {
    synchronized (lock) {
      long address = bytes > limit - allocatedBytes ? 0 : driver.allocate(bytes);
      if (address != 0) {
        account(bytes);
      }
      touch();
      return address;
    }
  }

  /**
   * Like {@link #allocate(long)}, for a symmetric window, which is outside the pool. The stream
   * must be idle.
   */
  public long allocateWindow(long bytes) {
    synchronized (lock) {
      long address = bytes > cap - allocatedBytes ? 0 : driver.allocateSymmetric(bytes);
      if (address != 0) {
        account(bytes);
        windows.put(address, () -> {});
      }
      return address;
    }
  }

  /** Sets the step that deregisters a window before it is freed. */
  public void onFree(long window, Runnable deregister) {
    synchronized (lock) {
      windows.put(window, deregister);
    }
  }

  public void free(MemoryRange range) {
    synchronized (lock) {
      if (released) {
        return; // A killed loader outlived the device, whose pool is already gone.
      }
      account(-range.bytes());
      touch();
      Runnable deregister = windows.remove(range.address());
      if (deregister != null) {
        deferredFrees.add(deregister);
        deferredFrees.add(() -> driver.freeSymmetric(range.address()));
      } else {
        driver.free(range.address(), range.bytes());
      }
    }
  }

  /** Runs the frees that were put off. The stream must be idle. */
  public void freeDeferred() {
    synchronized (lock) {
      List<Runnable> steps = List.copyOf(deferredFrees);
      deferredFrees.clear();
      Cleanup.all(steps);
    }
  }

  @GuardedBy("lock")
  private void account(long change) {
    allocatedBytes += change;
    account.add(change);
  }

  public MemoryUse use() {
    synchronized (lock) {
      return new MemoryUse(
          allocatedBytes, driver.reservedBytes(), stagingBytes, driver.freeBytes());
    }
  }

  /** Gives the pool's unused memory back if the stream is idle, and returns whether it was. */
  public boolean tryTrim() {
    synchronized (lock) {
      if (!isIdle()) {
        return false;
      }
      freeDeferred();
      driver.trim();
      return true;
    }
  }

  /**
   * Gives back memory that has been unused for the idle timeout, since other libraries share the
   * device.
   *
   * @param stagingToo whether to free the staging memory, which a running task needs
   * @param safe whether nothing can still use memory that was freed
   */
  public void shrinkIfIdle(boolean stagingToo, BooleanSupplier safe) {
    synchronized (lock) {
      boolean due = !trimmed || (stagingToo && stagingBytes > 0);
      if (closed || !due || clock.getAsLong() - lastUse < idleNanos || !safe.getAsBoolean()) {
        return;
      }
      lastUse = clock.getAsLong(); // So that a device in error is not asked again at once.
      if (tryTrim()) {
        trimmed = true;
        freeUploadBuffers();
        if (stagingToo) {
          freeStaging();
        }
      }
    }
  }

  public void awaitIdle(Wait wait) {
    while (!isIdle()) {
      wait.pause();
    }
  }

  public void close() {
    preloader.close();
    synchronized (lock) {
      closed = true;
      List<Runnable> steps = new ArrayList<>();
      kept.values().stream()
          .filter(range -> range.count() > 0)
          .forEach(range -> steps.add(() -> free(range)));
      steps.addAll(
          List.of(
              this::freeDeferred,
              this::unloadKernels,
              this::closeBlas,
              this::freeUploadBuffers,
              this::freeStaging,
              this::closeDriver));
      Cleanup.all(steps);
    }
  }

  private void closeBlas() {
    synchronized (lock) {
      if (blas != null) {
        blas.close();
      }
    }
  }

  private void closeDriver() {
    synchronized (lock) {
      released = true;
      driver.close();
    }
  }

  private void freeUploadBuffers() {
    synchronized (lock) {
      while (!spareUploadBuffers.isEmpty()) {
        driver.freeStaging(spareUploadBuffers.pop());
      }
    }
  }

  private void unloadKernels() {
    synchronized (lock) {
      List<Runnable> steps =
          kernels.values().stream().<Runnable>map(kernel -> kernel::unload).toList();
      kernels.clear();
      Cleanup.all(steps);
    }
  }

  private boolean isIdle() {
    synchronized (lock) {
      return driver.stream().isComplete(driver.stream().lastSequence());
    }
  }

  @GuardedBy("lock")
  private void touch() {
    lastUse = clock.getAsLong();
    trimmed = false;
  }

  private void freeStaging() {
    synchronized (lock) {
      if (stagingBytes > 0) {
        stagingBytes = 0;
        driver.freeStaging(stagingAddress);
      }
    }
  }
}
