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
 * The right to launch collectives on one device, which one task holds at a time, and the device's
 * cached communicator. Two communicators that launch on one GPU in different orders deadlock, which
 * the lease rules out. Thread safe.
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

  /** Returns the cached communicator if it is usable and has this {@link RankSpec#cacheKey}. */
  public synchronized @Nullable CachedCommunicator reusableComm(String key) {
    return cachedComm != null && cachedComm.serves(key) ? cachedComm : null;
  }

  /** Returns whether the peers of this device's last rank are still running. */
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

  /**
   * Returns whether freed memory may be handed out again. Until a failed communicator is aborted,
   * it may still launch on memory that was freed.
   */
  public boolean isPoolSafe() {
    CachedCommunicator current = cachedComm;
    return current == null || current.isUsable() || current.isClosed();
  }

  /** Closes a communicator that is no longer usable, and gives back idle memory. */
  void tidy() {
    CachedCommunicator current = cachedComm();
    BooleanSupplier safe = this::isPoolSafe;
    synchronized (this) {
      if (!leased && current == cachedComm) {
        if (current != null && !current.isUsable()) {
          current.close();
        }
        deviceContext.shrinkIfIdle(true, safe); // No task can lease it meanwhile.
        return;
      }
    }
    // Outside this object's lock, since a task can hold the device's lock for a long time.
    deviceContext.shrinkIfIdle(false, safe);
  }

  /**
   * Starts to end the communicator. Call it on all leases before {@link #close} on any, since two
   * ranks in one process must abort together.
   */
  synchronized void startClosing() {
    if (leased) {
      failComm(new RankLostException("An executor of this job is shutting down."));
    } else if (cachedComm != null) {
      cachedComm.close();
    }
  }

  /**
   * Closes the device once its task and its stream are done. If the wait ends first it frees
   * nothing, since freeing memory that is in use could crash the process.
   */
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
