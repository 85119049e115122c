package dev.lockstep.internal.comm;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.device.DeviceAccount;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An executor's open devices. Ranks have one for each GPU. Other tasks, and ranks on the CPU, have
 * one for each task at a time.
 */
public final class DeviceRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(DeviceRegistry.class);
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(10);

  private final List<DeviceLease> leases = new CopyOnWriteArrayList<>();
  private final Map<String, DeviceAccount> accounts = new ConcurrentSkipListMap<>();
  private final AtomicBoolean preloaded = new AtomicBoolean();
  private final LongSupplier clock;

  @GuardedBy("this")
  private boolean closed;

  /** The clock, in nanoseconds, decides when a pool is idle. */
  public DeviceRegistry(LongSupplier clock) {
    this.clock = clock;
  }

  /**
   * The device that a rank is to use, and whether it got the lease. A rank without the lease still
   * needs the device, to tell its peers which GPU it is on.
   */
  public record LeaseAttempt(DeviceLease lease, boolean leased) {}

  /**
   * Finds or opens a rank's device, and tries to lease it without waiting.
   *
   * <p>A device is busy while the peers of its last rank still run, and on the CPU a rank then
   * takes another. On its first try it may still take the one that it had before, where its kept
   * buffers are, since the news that those peers have returned may be on its way.
   */
  public synchronized LeaseAttempt tryLease(RankSpec spec, boolean firstTry) {
    checkOpen();
    Backend backend = spec.backend();
    String device = backend.resolve(spec.device());
    String name = backend.name() + " " + device;
    List<DeviceLease> candidates =
        leases.stream().filter(lease -> lease.device().equals(name)).toList();
    String placementKey = spec.placementKey();
    for (DeviceLease lease : candidates) {
      if (lease.lastServed(placementKey) && (firstTry || !lease.isBusy()) && lease.tryLease()) {
        return new LeaseAttempt(lease, true);
      }
    }
    for (DeviceLease lease : candidates) {
      if ((backend.usesGpus() || !lease.isBusy()) && lease.tryLease()) {
        return new LeaseAttempt(lease, true);
      }
    }
    if (backend.usesGpus() && !candidates.isEmpty()) {
      return new LeaseAttempt(candidates.get(0), false);
    }
    return openLeased(name, device, spec);
  }

  /**
   * Leases a device to a task that is no rank. Such tasks launch no collectives, so they can share
   * a GPU with each other and with a rank. Each has a stream and a pool to itself, and never waits.
   */
  public synchronized DeviceLease leaseToTask(RankSpec spec) {
    checkOpen();
    String device = spec.backend().resolve(spec.device());
    String name = spec.backend().name() + " " + device + " for tasks";
    for (DeviceLease lease : leases) {
      if (lease.device().equals(name) && lease.tryLease()) {
        return lease;
      }
    }
    return openLeased(name, device, spec).lease();
  }

  private DeviceContext open(Backend backend, String device, DeviceRequest request) {
    DeviceDriver driver = backend.open(device, request);
    return new DeviceContext(
        driver,
        accounts.computeIfAbsent(driver.info().name(), name -> new DeviceAccount(driver.info())),
        clock);
  }

  private LeaseAttempt openLeased(String name, String device, RankSpec spec) {
    DeviceLease lease = new DeviceLease(name, open(spec.backend(), device, spec.device()));
    LeaseAttempt attempt = new LeaseAttempt(lease, lease.tryLease());
    leases.add(lease);
    return attempt;
  }

  /**
   * Finds or opens the device for resident data, without leasing it. On the CPU every rank can read
   * any memory, so that is a device which no rank takes.
   */
  public synchronized DeviceLease forResidentData(Backend backend, DeviceRequest request) {
    checkOpen();
    String device = backend.resolve(request);
    String name = backend.name() + " " + device + (backend.usesGpus() ? "" : " for resident data");
    for (DeviceLease lease : leases) {
      if (lease.device().equals(name)) {
        return lease;
      }
    }
    DeviceLease lease = new DeviceLease(name, open(backend, device, request));
    leases.add(lease);
    return lease;
  }

  /**
   * Starts to open the executor's first GPU on another thread, since loading its libraries takes
   * most of a second. A failure is dropped, as the task that needs the device will meet it again.
   */
  public void preload(Backend backend, DeviceRequest request) {
    if (backend.usesGpus() && leases.isEmpty() && !preloaded.getAndSet(true)) {
      CompletableFuture<?> unused =
          CompletableFuture.supplyAsync(
              () -> forResidentData(backend, request), body -> Threads.start("preload", body));
    }
  }

  /** Shrinks idle pools and drops communicators that peers have left. Call it now and then. */
  public void tidy() {
    for (DeviceLease lease : leases) {
      try {
        lease.tidy();
      } catch (RuntimeException e) {
        LOG.warn("Could not shrink the memory pool of {}", lease.device(), e);
      }
    }
  }

  /** Returns each open device's memory figures. */
  public List<MemoryUse> memoryUse() {
    return leases.stream().map(lease -> lease.deviceContext().use()).toList();
  }

  /** Returns each open device's figures for monitoring, without waiting for any device's lock. */
  public List<DeviceUse> glance() {
    return accounts.values().stream().map(DeviceAccount::glance).toList();
  }

  /**
   * Releases every communicator and device, within a bounded time.
   *
   * @param freeData runs once the communicators are closing, and before the devices do
   */
  public synchronized void close(Runnable freeData) {
    closed = true;
    Wait wait =
        new WaitPolicy("Shutdown", Setting.TIMEOUT, CLOSE_LIMIT, System::nanoTime, () -> {})
            .start("a device to fall idle");
    List<Runnable> steps = new ArrayList<>();
    leases.forEach(lease -> steps.add(lease::startClosing));
    steps.add(freeData);
    leases.forEach(lease -> steps.add(() -> lease.close(wait)));
    leases.clear();
    accounts.clear();
    Cleanup.all(steps);
  }

  @GuardedBy("this")
  private void checkOpen() {
    if (closed) {
      throw new BackendException("its executor is shutting down.").asLoss();
    }
  }
}
