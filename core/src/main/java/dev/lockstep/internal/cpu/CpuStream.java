package dev.lockstep.internal.cpu;

import dev.lockstep.internal.Threads;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs operations in order, in the background or on a thread that waits for them.
 *
 * <p>Handing an operation to another thread and back costs several times a small allreduce. So the
 * waiting thread runs it, and the worker only takes what has lain untouched for a tick.
 */
final class CpuStream {
  private static final long TICK_NANOS = 500_000;
  private static final int TICKS_BEFORE_SLEEP = 200;

  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final ReentrantLock runner = new ReentrantLock();
  private final AtomicLong submitted = new AtomicLong();
  private final AtomicLong completed = new AtomicLong();
  private volatile boolean asleep;
  private volatile boolean closed;
  private final Thread worker = Threads.start("cpu-stream", this::work);

  /** Queues an operation, which must not throw. One caller at a time. */
  void submit(Runnable operation) {
    queue.add(operation);
    submitted.incrementAndGet();
    if (asleep) {
      LockSupport.unpark(worker);
    }
  }

  long lastTicket() {
    return submitted.get();
  }

  boolean isComplete(long ticket) {
    return completed.get() >= ticket;
  }

  /** Runs the operations up to a ticket, or blocks briefly if another thread is doing that. */
  void advance(long ticket) {
    try {
      if (runner.tryLock() || runner.tryLock(TICK_NANOS, TimeUnit.NANOSECONDS)) {
        runAndUnlock(ticket);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void close() {
    closed = true;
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

  private void runAndUnlock(long ticket) {
    try {
      while (!isComplete(ticket)) {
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
