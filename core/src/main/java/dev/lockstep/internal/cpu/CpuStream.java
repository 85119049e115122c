package dev.lockstep.internal.cpu;

import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.Threads;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The CPU backend's stream. It runs operations in order, in the background or on a thread that
 * waits for them.
 *
 * <p>Handing an operation to another thread and back costs several times a small allreduce. So the
 * waiting thread runs it, and the worker takes only what no thread has run for a tick.
 */
public final class CpuStream implements BackendStream {
  private static final AtomicLong ADDRESSES = new AtomicLong();
  private static final long TICK_NANOS = 500_000;
  private static final int TICKS_BEFORE_SLEEP = 200;

  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final ReentrantLock runner = new ReentrantLock();
  private final AtomicLong submitted = new AtomicLong();
  private final AtomicLong completed = new AtomicLong();
  private final long address = ADDRESSES.incrementAndGet();
  private int users = 1;
  private volatile boolean asleep;
  private volatile boolean closed;
  private final Thread worker = Threads.start("cpu-stream", this::work);

  /** Queues an operation, which must not throw. One caller at a time. */
  public void submit(Runnable operation) {
    queue.add(operation);
    submitted.incrementAndGet();
    if (asleep) {
      LockSupport.unpark(worker);
    }
  }

  /** Counts one more user who will close it. */
  CpuStream share() {
    users++;
    return this;
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public long address() {
    return address;
  }

  @Override
  public void copy(long to, long from, long bytes) {
    submit(() -> OffHeap.copy(to, from, bytes));
  }

  @Override
  public void copyAll(List<Copy> copies) {
    submit(() -> copies.forEach(copy -> OffHeap.copy(copy.to(), copy.from(), copy.bytes())));
  }

  @Override
  public void zero(long target, long bytes) {
    submit(() -> OffHeap.zero(target, bytes));
  }

  @Override
  public void mark() {
    submit(() -> {});
  }

  /**
   * Needs no deadline: the awaited operations have their own, and wait only for still earlier ones.
   */
  @Override
  public void waitFor(BackendStream other, long sequence) {
    submit(
        () -> {
          while (!other.isComplete(sequence)) {
            other.advance(sequence);
          }
        });
  }

  @Override
  public long lastSequence() {
    return submitted.get();
  }

  @Override
  public boolean isComplete(long sequence) {
    return completed.get() >= sequence;
  }

  /**
   * Runs the operations up to a sequence number, or blocks briefly if another thread is doing that.
   */
  @Override
  public void advance(long sequence) {
    try {
      if (runner.tryLock() || runner.tryLock(TICK_NANOS, TimeUnit.NANOSECONDS)) {
        runAndUnlock(sequence);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    closed = --users == 0;
    LockSupport.unpark(worker);
  }

  private void work() {
    long seen = 0;
    int quietTicks = 0;
    while (!closed) {
      long last = submitted.get();
      if (!isComplete(seen)) {
        runner.lock();
        runAndUnlock(last);
      }
      quietTicks = last == seen ? quietTicks + 1 : 0;
      seen = last;
      if (quietTicks < TICKS_BEFORE_SLEEP) {
        LockSupport.parkNanos(TICK_NANOS);
      } else {
        asleep = true;
        if (submitted.get() == last) {
          LockSupport.park();
        }
        asleep = false;
      }
    }
  }

  private void runAndUnlock(long sequence) {
    try {
      while (!isComplete(sequence)) {
        try {
          queue.remove().run();
        } finally {
          completed.incrementAndGet();
        }
      }
    } finally {
      runner.unlock();
    }
  }
}
