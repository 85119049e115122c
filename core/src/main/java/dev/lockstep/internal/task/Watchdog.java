package dev.lockstep.internal.task;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.util.Threads;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thread that checks on a task while the task is in none of Lockstep's waits: it is computing,
 * blocked inside NCCL, or blocked in another library on a stream that waits for a collective. A
 * kill, a backend's error or a stuck operation then still fails the communicator, whose abort frees
 * the stream, and the driver is told at once.
 */
public final class Watchdog {
  private static final long PERIOD_NANOS = 100_000_000;

  /** Added to the timeout, so that a waiting thread times out first: its message says more. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  /**
   * The time that a killed task gets to end by itself, as it does if it calls Lockstep or reads its
   * rows.
   */
  private static final Duration UNTIL_INTERRUPT = Duration.ofSeconds(2);

  private final Thread task = Thread.currentThread();
  private final RankContext context;
  private final WaitPolicy policy;
  private final LinkWatch links;
  private final Thread thread = Threads.create("watchdog", this::run);
  private TrackedStream.@Nullable Point oldest;
  private long oldestSince;
  private @Nullable Thread deviceQuery;
  private volatile boolean stopped;

  public Watchdog(RankContext context) {
    this.context = context;
    this.policy = context.policy();
    this.links = new LinkWatch(context);
  }

  public void start() {
    thread.start();
  }

  public synchronized void stop() {
    stopped = true;
    LockSupport.unpark(thread);
  }

  private void run() {
    try (links) {
      for (LockSupport.parkNanos(PERIOD_NANOS); !stopped; LockSupport.parkNanos(PERIOD_NANOS)) {
        context.failures().failOnError(this::poll);
      }
    } catch (LockstepException failure) {
      context.failures().report();
      interruptOnceKilled();
    } catch (IllegalStateException taskEnded) {
      // The task ended between the check of the flag and the poll.
    }
  }

  /**
   * Interrupts a killed task. Spark only sets a flag, so a sleeping task would keep its task slot
   * and GPU.
   */
  private void interruptOnceKilled() {
    for (long killedFor = 0; !stopped && killedFor < UNTIL_INTERRUPT.toNanos(); ) {
      LockSupport.parkNanos(PERIOD_NANOS);
      killedFor += context.spec().killed().getAsBoolean() ? PERIOD_NANOS : 0;
    }
    synchronized (this) {
      if (!stopped) {
        task.interrupt();
      }
    }
  }

  private void poll() {
    context.checkActive();
    policy.check().run();
    context.cachedComm().family().checkLaunch();
    TrackedStream.Point pending =
        context.main().backlog() == 0 ? null : context.main().firstUnverified();
    long now = policy.clock().getAsLong();
    if (pending == null || !pending.equals(oldest)) {
      oldest = pending;
      oldestSince = now;
    } else if (now - oldestSince - GRACE.toNanos() > policy.limit().toNanos()) {
      throw context.waiter().workTimedOut();
    } else if (deviceQuery == null || !deviceQuery.isAlive()) {
      // The query gets its own thread, since the holder of the device's lock may be stuck in CUDA.
      deviceQuery = Threads.start("probe", this::askDevice);
    }
    links.stalledFor(now - oldestSince);
  }

  private void askDevice() {
    try {
      context.waiter().catchUp();
    } catch (LockstepException | IllegalStateException over) {
      // The next poll sees the failure, or the task's end.
    }
  }
}
