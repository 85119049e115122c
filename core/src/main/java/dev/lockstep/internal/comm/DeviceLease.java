package dev.lockstep.internal.comm;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.util.Cleanup;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A device with its one lease and its one cached communicator. Two communicators that launch on one
 * GPU in different orders deadlock, which the lease rules out. Thread safe.
 */
public final class DeviceLease {
  private final String device;
  private final DeviceContext deviceContext;

  @GuardedBy("this")
  private boolean leased;

  @GuardedBy("this")
  private String lastPlacementKey = "";

  private volatile @Nullable CachedCommunicator cachedComm;

  DeviceLease(String device, DeviceContext deviceContext) {
    this.device = device;
    this.deviceContext = deviceContext;
  }

  String device() {
    return device;
  }

  public DeviceContext deviceContext() {
    return deviceContext;
  }

  synchronized boolean tryLease() {
    boolean free = !leased;
    leased = true;
    return free;
  }

  public synchronized void release() {
    leased = false;
  }

  public synchronized @Nullable CachedCommunicator reusableComm(String key) {
    return cachedComm != null && cachedComm.serves(key) ? cachedComm : null;
  }

  public synchronized boolean isBusy() {
    return cachedComm != null && cachedComm.isBusy();
  }

  synchronized boolean lastServed(String placementKey) {
    return lastPlacementKey.equals(placementKey);
  }

  public synchronized void keep(CachedCommunicator built, String placementKey) {
    lastPlacementKey = placementKey;
    cachedComm = built;
  }

  public synchronized void failComm(LockstepException failure) {
    if (cachedComm != null) {
      cachedComm.fail(failure);
    }
  }

  /** Returns once nothing of the cached communicator is left, on the host or on the stream. */
  public void discardComm(Wait wait) {
    CachedCommunicator old = cachedComm();
    if (old != null) {
      old.close();
      while (!old.isClosed()) {
        wait.pause();
      }
    }
    deviceContext.awaitIdle(wait);
  }

  /** Until a failed communicator is aborted, it may yet launch on memory that was freed. */
  public boolean isPoolSafe() {
    CachedCommunicator current = cachedComm;
    return current == null || current.isUsable() || current.isClosed();
  }

  /** Gives back what is not in use. */
  void tidy() {
    CachedCommunicator current = cachedComm();
    BooleanSupplier safe = this::isPoolSafe;
    synchronized (this) {
      if (!leased && current == cachedComm) {
        if (current != null && !current.isUsable()) {
          current.close();
        }
        deviceContext.shrinkIfIdle(true, safe); // The monitor keeps a new lease out meanwhile.
        return;
      }
    }
    // Without the monitor, since a task can hold the device's lock for as long as it waits.
    deviceContext.shrinkIfIdle(false, safe);
  }

  /** Comes before {@link #close} on any slot: two ranks in one process must abort together. */
  synchronized void startClosing() {
    if (leased) {
      failComm(new RankLostException("An executor of this job is shutting down."));
    } else if (cachedComm != null) {
      cachedComm.close();
    }
  }

  /** Frees nothing if the wait ends before the task and the stream do: a leak beats a crash. */
  void close(Wait wait) {
    while (!tryLease()) {
      wait.pause();
    }
    try {
      discardComm(wait);
    } catch (BackendException deviceDead) {
      Cleanup.after(deviceDead, deviceContext::close);
      throw deviceDead;
    }
    CachedCommunicator last = cachedComm();
    Cleanup.all(deviceContext::close, last == null ? () -> {} : last::checkClosedWell);
  }

  private synchronized @Nullable CachedCommunicator cachedComm() {
    return cachedComm;
  }
}
