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
  private final DeviceContext memory;

  @GuardedBy("this")
  private boolean leased;

  @GuardedBy("this")
  private String lastSeat = "";

  private volatile @Nullable CachedCommunicator group;

  DeviceLease(String device, DeviceContext memory) {
    this.device = device;
    this.memory = memory;
  }

  String device() {
    return device;
  }

  public DeviceContext memory() {
    return memory;
  }

  synchronized boolean tryLease() {
    boolean free = !leased;
    leased = true;
    return free;
  }

  public synchronized void release() {
    leased = false;
  }

  public synchronized @Nullable CachedCommunicator reusableGroup(String key) {
    return group != null && group.serves(key) ? group : null;
  }

  public synchronized boolean isBusy() {
    return group != null && group.isBusy();
  }

  synchronized boolean lastServed(String seat) {
    return lastSeat.equals(seat);
  }

  public synchronized void keep(CachedCommunicator built, String seat) {
    lastSeat = seat;
    group = built;
  }

  public synchronized void failGroup(LockstepException failure) {
    if (group != null) {
      group.fail(failure);
    }
  }

  /** Returns once nothing of the cached communicator is left, on the host or on the stream. */
  public void discardGroup(Wait wait) {
    CachedCommunicator old = group();
    if (old != null) {
      old.close();
      while (!old.isClosed()) {
        wait.pause();
      }
    }
    memory.awaitIdle(wait);
  }

  /** Until a failed communicator is aborted, it may yet launch on memory that was freed. */
  public boolean isPoolSafe() {
    CachedCommunicator current = group;
    return current == null || current.isUsable() || current.isClosed();
  }

  /** Gives back what is not in use. */
  void tidy() {
    CachedCommunicator current = group();
    BooleanSupplier safe = this::isPoolSafe;
    synchronized (this) {
      if (!leased && current == group) {
        if (current != null && !current.isUsable()) {
          current.close();
        }
        memory.shrinkIfIdle(true, safe); // The monitor keeps a new lease out meanwhile.
        return;
      }
    }
    // Without the monitor, since a task can hold the device's lock for as long as it waits.
    memory.shrinkIfIdle(false, safe);
  }

  /** Comes before {@link #close} on any slot: two ranks in one process must abort together. */
  synchronized void startClosing() {
    if (leased) {
      failGroup(new RankLostException("An executor of this job is shutting down."));
    } else if (group != null) {
      group.close();
    }
  }

  /** Frees nothing if the wait ends before the task and the stream do: a leak beats a crash. */
  void close(Wait wait) {
    while (!tryLease()) {
      wait.pause();
    }
    try {
      discardGroup(wait);
    } catch (BackendException deviceDead) {
      Cleanup.after(deviceDead, memory::close);
      throw deviceDead;
    }
    CachedCommunicator last = group();
    Cleanup.all(memory::close, last == null ? () -> {} : last::checkClosedWell);
  }

  private synchronized @Nullable CachedCommunicator group() {
    return group;
  }
}
