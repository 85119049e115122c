package dev.lockstep.internal.task;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.callcheck.CallLog;
import dev.lockstep.internal.comm.CachedCommunicator;
import dev.lockstep.internal.device.DeviceLock;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.spi.BackendException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A task's waits: for work on its streams, and for its peers to match its calls. Each has a
 * deadline, and ends when a rank fails or Spark kills the task. It takes the device's lock for one
 * poll at a time. Thread safe.
 */
public final class RankWaiter {
  /**
   * The most operations that a stream may have pending. CUDA blocks a caller whose stream is full,
   * and neither a deadline nor a kill could end that wait.
   */
  private static final int MAX_PENDING = 256;

  /** The time that an abort gets on top of the timeout, which may be too short for it. */
  private static final Duration ABORT_TIME = Duration.ofSeconds(10);

  private final RankContext context;
  private final DeviceLock lock;
  private final FailureHandler failures;
  private final CachedCommunicator cachedComm;
  private final CallLog callLog;
  private final TrackedStream main;
  private final WaitPolicy policy;
  private final RankMetrics metrics;
  private final Object earlierCalls = withLastCall("its work up to ");
  private final Object peersCalls = withLastCall("its peers to reach ");

  RankWaiter(RankContext context) {
    this.context = context;
    this.lock = context.lock();
    this.failures = context.failures();
    this.cachedComm = context.cachedComm();
    this.callLog = context.callLog();
    this.main = context.main();
    this.policy = context.policy();
    this.metrics = context.metrics();
  }

  /** Waits until the stream has room for more operations. */
  public void makeRoom(TrackedStream stream) {
    if (stream.backlog() >= MAX_PENDING) {
      await(new TrackedStream.Point(stream, stream.latest().sequence() - MAX_PENDING / 2));
    }
  }

  /**
   * Waits until the main stream is idle, and then runs a step under the device's lock. It is for
   * calls that wait for the device inside CUDA, where no deadline applies.
   */
  public <T> T lockWhenIdleAndGet(Supplier<T> step) {
    while (true) {
      drain();
      synchronized (lock) {
        if (main.backlog() == 0) {
          return context.lockAndGet(step);
        }
      }
    }
  }

  /** The same as {@link #lockWhenIdleAndGet}, for a step with no result. */
  public void lockWhenIdleAndRun(Runnable step) {
    lockWhenIdleAndGet(
        () -> {
          step.run();
          return true;
        });
  }

  public void await(TrackedStream.Point point) {
    await(point, earlierCalls);
  }

  /**
   * Waits until the stream has passed a point without a failure. {@code what} names it in an error.
   */
  public void await(TrackedStream.Point point, Object what) {
    if (point.current().isVerified()) {
      return;
    }
    context.checkUsable();
    Wait wait = policy.start(what);
    boolean onCalls = metrics.beginWaitIfPending();
    boolean slow = false;
    try {
      point.stream().advance(point.sequence());
      while (!poll(point, slow)) {
        slow = wait.pause();
        point.stream().advance(point.sequence());
      }
    } catch (BackendException | LockstepException e) {
      throw failures.fail(e);
    } finally {
      endWait(onCalls);
    }
  }

  private void endWait(boolean began) {
    if (began) {
      metrics.endWait();
    }
  }

  /**
   * Waits for at most a limit, and returns whether the point was passed. It never runs the CPU
   * backend's operations on the calling thread, since one of them could outlast the limit.
   */
  public boolean await(TrackedStream.Point point, Object what, long limitNanos) {
    Wait wait = policy.start(what);
    boolean onCalls = metrics.beginWaitIfPending();
    try {
      while (!isDone(point)) {
        if (wait.elapsedNanos() >= limitNanos) {
          return false;
        }
        failures.failOnError(wait::pause);
      }
      return true;
    } finally {
      endWait(onCalls);
    }
  }

  public boolean isDone(TrackedStream.Point point) {
    return point.current().isVerified()
        || context.lockAndGet(
            () -> {
              policy.check().run(); // A loop on isDone() is a wait too, and must end with the task.
              return poll(point, true);
            });
  }

  /** Marks the finished operations of the main stream as verified, and throws if one has failed. */
  void catchUp() {
    if (!isDone(main.latest())) {
      while (main.backlog() > 0 && isDone(main.firstUnverified())) {}
    }
  }

  LockstepTimeoutException workTimedOut() {
    return policy.timeout(earlierCalls);
  }

  /**
   * Waits until nothing can touch memory that was last used at this point. After a failure that
   * means waiting for the abort, since a launch that was given up may still reach the stream.
   */
  public void awaitRelease(TrackedStream.@Nullable Point lastUse) {
    try {
      if (lastUse != null) {
        await(lastUse);
      }
    } catch (LockstepException failure) {
      // The communicator keeps the failure, so the task will still end with it.
    }
    if (cachedComm.firstFailure() == null) {
      return;
    }
    boolean interrupted = Thread.interrupted();
    try {
      Wait wait =
          new WaitPolicy(
                  policy.who(),
                  policy.setting(),
                  policy.limit().plus(ABORT_TIME),
                  policy.clock(),
                  () -> {})
              .start("a failed communicator to let go of borrowed memory");
      while (!cachedComm.isClosed() || (lastUse != null && !hasLeft(lastUse))) {
        wait.pause();
      }
      context.deviceContext().awaitIdle(wait);
    } catch (BackendException deviceDead) {
      // A dead device runs nothing, so the memory is safe.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Waits for all that is on the main stream. */
  public void drain() {
    await(main.latest());
  }

  /** Waits until the peers have matched this rank's calls. */
  public void awaitMatched() {
    awaitMatched(policy);
  }

  /** The same without a deadline. A failure or a kill still ends it. */
  public void awaitMatchedWithoutLimit() {
    awaitMatched(
        new WaitPolicy(
            policy.who(),
            policy.setting(),
            Duration.ofNanos(Long.MAX_VALUE),
            policy.clock(),
            policy.check()));
  }

  private void awaitMatched(WaitPolicy rules) {
    context.checkActive(); // Rank 0 has forgotten an ended task, and would never answer.
    metrics.beginWait();
    try {
      failures.failOnError(() -> callLog.awaitMatched(rules.start(peersCalls)));
    } finally {
      metrics.endWait();
    }
  }

  /**
   * Tells the peers that this rank has made its last call, and waits for its work. It throws unless
   * all of that succeeded and the ranks made the same calls.
   */
  public void awaitAllAndVerify() {
    boolean onCalls = metrics.beginWaitIfPending();
    try {
      failures.failOnError(() -> callLog.close(policy.start(peersCalls)));
    } finally {
      endWait(onCalls);
    }
    drain();
    cachedComm.check();
  }

  /** Returns the description of a wait, which is formatted only if an error needs it. */
  private Object withLastCall(String words) {
    return new Object() {
      @Override
      public String toString() {
        return words + callLog.lastCall();
      }
    };
  }

  /**
   * Returns whether the point has been passed. {@code thorough} also looks for a failure when it
   * has not.
   */
  private boolean poll(TrackedStream.Point awaited, boolean thorough) {
    synchronized (lock) {
      TrackedStream.Point point = awaited.current();
      if (point.isVerified()) {
        return true;
      }
      context.checkUsable();
      boolean complete = point.stream().backendStream().isComplete(point.sequence());
      if (complete || thorough) {
        // An aborted operation also looks complete, so failures are looked for after the query.
        cachedComm.family().checkHealth();
        cachedComm.check();
        Tracer tracer = context.tracer();
        if (tracer != null) {
          tracer.collect();
        }
      }
      if (complete) {
        point.stream().verify(point.sequence());
        if (point.stream() == main) {
          metrics.reached(point.sequence());
        }
      }
      return complete;
    }
  }

  /** Returns whether the operation is off its stream, whether or not it succeeded. */
  private boolean hasLeft(TrackedStream.Point awaited) {
    synchronized (lock) {
      TrackedStream.Point point = awaited.current();
      return point.isVerified() || point.stream().backendStream().isComplete(point.sequence());
    }
  }
}
