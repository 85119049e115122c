package dev.lockstep.internal.task;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.callcheck.CallLog;
import dev.lockstep.internal.comm.CachedCommunicator;
import dev.lockstep.internal.comm.DeviceLease;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.DeviceLock;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.Cleanup;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state of one rank for the length of its task: its leased device, its communicator, its call
 * log and its metrics. Thread safe.
 *
 * <p>Work on the device goes through {@link #lockAndGet} or {@link #lockAndRun}, so that none
 * happens after the task's end and every failure reaches the other ranks. Waits are in {@link
 * RankWaiter}.
 */
public final class RankContext {
  private final RankSpec spec;
  private final DeviceLease lease;
  private final DeviceContext deviceContext;
  private final CachedCommunicator cachedComm;
  private final CallLog callLog;
  private final TrackedStream main;
  private final WaitPolicy policy;
  private final RankMetrics metrics;
  private final DeviceLock lock;
  private final FailureHandler failures;
  private final RankWaiter waiter;

  /** Set under the device's lock before the task's code runs, if the task traces. */
  private @Nullable Tracer tracer;

  private volatile boolean ended;

  public RankContext(RankSpec spec, DeviceLease lease, CachedCommunicator cachedComm) {
    this.spec = spec;
    this.lease = lease;
    this.deviceContext = lease.deviceContext();
    this.lock = deviceContext.lock();
    this.cachedComm = cachedComm;
    this.metrics =
        new RankMetrics(spec.facts(cachedComm.id(), deviceContext.info()), System::nanoTime);
    this.callLog = cachedComm.checker().open(spec.stage());
    this.policy = spec.policy().and(callLog::checkMatchable).and(cachedComm::check);
    synchronized (lock) {
      BackendStream backendStream = deviceContext.driver().stream();
      this.main = new TrackedStream(backendStream, backendStream.lastSequence());
    }
    this.failures = new FailureHandler(spec, cachedComm, callLog);
    this.waiter = new RankWaiter(this);
  }

  public RankSpec spec() {
    return spec;
  }

  public DeviceContext deviceContext() {
    return deviceContext;
  }

  public CachedCommunicator cachedComm() {
    return cachedComm;
  }

  public CallLog callLog() {
    return callLog;
  }

  public RankMetrics metrics() {
    return metrics;
  }

  public DeviceLock lock() {
    return lock;
  }

  public FailureHandler failures() {
    return failures;
  }

  public RankWaiter waiter() {
    return waiter;
  }

  /** Returns null unless the task traces. The caller holds the device's lock. */
  public @Nullable Tracer tracer() {
    return tracer;
  }

  public WaitPolicy policy() {
    return policy;
  }

  /** Returns the main stream, on which all collectives run. */
  public TrackedStream main() {
    return main;
  }

  /**
   * Registers the task's metrics with the observer, and starts tracing. The stream must be idle.
   */
  public void begin() {
    spec.observer().began(metrics);
    if (metrics.facts().traces()) {
      lockAndRun(() -> tracer = new Tracer(deviceContext.driver().timer(), metrics, main));
    }
  }

  /**
   * Takes the device's lock and runs a step, unless the task has ended or the communicator has
   * failed. If the step fails, so does the communicator.
   */
  public <T> T lockAndGet(Supplier<T> step) {
    synchronized (lock) {
      checkUsable();
      try {
        return step.get();
      } catch (BackendException | LockstepException e) {
        throw failures.fail(e);
      }
    }
  }

  /** The same as {@link #lockAndGet}, for a step with no result. */
  public void lockAndRun(Runnable step) {
    synchronized (lock) {
      checkUsable();
      failures.failOnError(step);
    }
  }

  /** Refuses all further calls, runs a last step under the lock, and gives back the lease. */
  public void end(Runnable lastStep) {
    ended = true;
    try {
      synchronized (lock) {
        Cleanup.all(this::endTrace, lastStep);
      }
    } finally {
      metrics.end(cachedComm.firstFailure() == null);
      lease.release();
      spec.observer().ended(metrics);
    }
  }

  private void endTrace() {
    Tracer ending = tracer;
    if (ending != null) {
      failures.failOnError(() -> ending.close(cachedComm.firstFailure() == null));
    }
  }

  /** Throws if the task has ended. */
  public void checkActive() {
    if (ended) {
      throw new IllegalStateException(
          spec.who()
              + " has ended, and its communicator and buffers with it. Use them only inside the"
              + " task that got them.");
    }
  }

  /** Throws if the task has ended or the communicator has failed. */
  void checkUsable() {
    checkActive();
    cachedComm.check();
  }
}
