package dev.lockstep.internal.failure;

import dev.lockstep.LockstepException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * One running wait on one thread, with its deadline. Every loop that waits calls {@link #pause} or
 * {@link #check}.
 */
public final class Wait {
  private static final long SPIN_NANOS = 50_000;
  private static final long YIELD_NANOS = 10_000_000;
  private static final long LONGEST_PARK_NANOS = 2_000_000;

  private final WaitPolicy policy;
  private final Object what;
  private final long start;

  Wait(WaitPolicy policy, Object what) {
    this.policy = policy;
    this.what = what;
    this.start = policy.clock().getAsLong();
  }

  public long elapsedNanos() {
    return policy.clock().getAsLong() - start;
  }

  public boolean isOverdue() {
    return elapsedNanos() >= policy.limit().toNanos();
  }

  /** Throws if the wait must end. An interrupt ends it, and stays set. */
  public void check() {
    checkFor(Thread.currentThread());
  }

  /** Like {@link #check}, on behalf of a thread that waits inside a library. */
  public void checkFor(Thread waiter) {
    policy.check().run();
    if (waiter.isInterrupted()) {
      throw new LockstepException(
          "%s was interrupted while waiting for %s.".formatted(policy.who(), what));
    }
    if (isOverdue()) {
      throw policy.timeout(what);
    }
  }

  /**
   * Lets a little time pass between two polls. Waking from a sleep costs more than a small
   * collective, so it spins first; later it sleeps for under 1% of the time already spent.
   *
   * @return whether the wait is past its spinning, so that a costlier check no longer shows
   */
  public boolean pause() {
    long elapsed = elapsedNanos();
    if (elapsed < SPIN_NANOS) {
      Thread.onSpinWait();
      return false;
    }
    check();
    if (elapsed < YIELD_NANOS) {
      yieldCore();
    } else {
      LockSupport.parkNanos(Math.min(elapsed / 128, LONGEST_PARK_NANOS));
    }
    return true;
  }

  /** Sleeps, and checks the wait as it goes. */
  public void sleep(Duration time) {
    long until = elapsedNanos() + time.toNanos();
    do {
      check();
      LockSupport.parkNanos(Math.min(until - elapsedNanos(), 10 * LONGEST_PARK_NANOS));
    } while (elapsedNanos() < until);
  }

  /** Keeps polling, but lets the awaited thread run where ranks outnumber cores. */
  @SuppressWarnings("ThreadPriorityCheck")
  public static void yieldCore() {
    Thread.yield();
  }
}
