package dev.lockstep.internal.gpu.comm;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spi.BackendException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The lock that a thread holds while it is inside NCCL, or uses a graph that refers to NCCL. A
 * communicator may be freed only when no thread is, so its abort closes the lock and waits for the
 * holder. The holder may be blocked, so the lock shows other threads its deadline. Thread safe.
 */
final class NcclLock {
  private final ReentrantLock lock = new ReentrantLock();
  private volatile boolean closed;
  private volatile @Nullable Holder holder;

  private record Holder(Thread thread, Wait deadline) {}

  /** Runs a step under the lock, and throws if that is closed. */
  <T> T get(Supplier<T> step) {
    if (!enter()) {
      throw new BackendException("the communicator was aborted.");
    }
    try {
      return step.get();
    } finally {
      lock.unlock();
    }
  }

  /** Like {@link #get}, for a step that may block. {@link #checkDeadline} checks its wait. */
  <T> T get(Wait wait, Supplier<T> step) {
    holder = new Holder(Thread.currentThread(), wait);
    try {
      return get(step);
    } finally {
      holder = null;
    }
  }

  /** Runs a step under the lock, or not at all if that is closed. */
  void runUnlessClosed(Runnable step) {
    if (enter()) {
      try {
        step.run();
      } finally {
        lock.unlock();
      }
    }
  }

  void checkDeadline() {
    Holder current = holder;
    if (current != null) {
      current.deadline.checkFor(current.thread);
    }
  }

  /** Refuses all further steps, and returns whether the last has ended within this time. */
  boolean close(Duration limit) {
    closed = true;
    try {
      if (lock.tryLock(limit.toNanos(), TimeUnit.NANOSECONDS)) {
        lock.unlock();
        return true;
      }
    } catch (InterruptedException e) {
      // An abort cannot be left half done, and its thread ends with it.
    }
    return false;
  }

  private boolean enter() {
    if (closed) {
      return false;
    }
    lock.lock();
    if (closed) {
      lock.unlock();
      return false;
    }
    return true;
  }
}
