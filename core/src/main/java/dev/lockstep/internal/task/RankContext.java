package dev.lockstep.internal.task;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.CallLog;
import dev.lockstep.internal.collective.CollectiveOp;
import dev.lockstep.internal.comm.CachedCommunicator;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.comm.DeviceLease;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.KilledException;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.Cleanup;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One task's use of a slot and its communicator. Every call on the device passes through here, so
 * that none happens after the task's end and every failure reaches the other ranks. Thread safe.
 */
public final class RankContext {
  /** CUDA blocks a caller whose queue is full, and nothing could end that wait. */
  private static final int MAX_PENDING = 256;

  /** What an abort may take, however short the timeout. */
  private static final Duration ABORT_TIME = Duration.ofSeconds(10);

  private final RankSpec spec;
  private final DeviceLease slot;
  private final DeviceContext memory;
  private final CachedCommunicator group;
  private final CallLog callLog;
  private final TrackedStream main;
  private final WaitPolicy policy;
  private final RankMetrics metrics;
  private final Set<CommHandle> teams = new HashSet<>();
  private @Nullable Tracer tracer;
  private final Object earlierCalls = withLastCall("its work up to ");
  private final Object peersCalls = withLastCall("its peers to reach ");
  private final Object reporting = new Object();
  private boolean reported;
  private volatile boolean ended;

  public RankContext(RankSpec spec, DeviceLease slot, CachedCommunicator group) {
    this.spec = spec;
    this.slot = slot;
    this.memory = slot.memory();
    this.group = group;
    this.metrics = new RankMetrics(spec.facts(group.id(), memory.info()), System::nanoTime);
    this.callLog = group.checker().open(spec.stage());
    this.policy = spec.policy().and(callLog::checkAudited).and(group::check);
    synchronized (memory) {
      BackendStream queue = memory.driver().stream();
      this.main = new TrackedStream(queue, queue.lastSequence());
    }
  }

  public RankSpec spec() {
    return spec;
  }

  public DeviceContext memory() {
    return memory;
  }

  public CachedCommunicator group() {
    return group;
  }

  public CallLog callLog() {
    return callLog;
  }

  public RankMetrics metrics() {
    return metrics;
  }

  /** Shows the task to its observer. The stream must be idle. */
  public void begin() {
    spec.observer().began(metrics);
    if (metrics.facts().traces()) {
      run(() -> tracer = new Tracer(memory.driver().timer(), metrics, main));
    }
  }

  /** Counts a call that was launched from {@code since} on. It needs the lock. */
  public void count(CollectiveOp request, TrackedStream.Point point, long since) {
    metrics.launched(point.sequence(), request.call(), request.bytes(), since);
    CommHandle team = request.team();
    if (!team.rankSet().id().isEmpty() && teams.add(team)) {
      metrics.usesSplit(
          "ranks %s %s"
              .formatted(
                  team.rankSet().members(), team.options().communicatorKey().replace("{}", ""))
              .strip());
    }
  }

  public WaitPolicy policy() {
    return policy;
  }

  /** Returns the stream of the collectives. */
  public TrackedStream main() {
    return main;
  }

  /**
   * Queues a step that uses these views, after their earlier uses on any stream.
   *
   * @param what names it in a trace; null if it only orders others
   */
  public TrackedStream.Point submit(
      TrackedStream lane,
      List<TaskView> views,
      @Nullable Object what,
      Consumer<BackendStream> step) {
    makeRoom(lane);
    return get(
        () -> {
          views.forEach(TaskView::checkFree);
          return queue(lane, views, what, step);
        });
  }

  /** The same, for a caller that holds the lock and has checked the views. */
  public TrackedStream.Point queue(
      TrackedStream lane,
      List<TaskView> views,
      @Nullable Object what,
      Consumer<BackendStream> step) {
    for (TaskView view : views) {
      lane.follow(view.allocation().lastUse());
    }
    if (tracer == null || what == null) {
      step.accept(lane.queue());
    } else {
      tracer.trace(lane, what, () -> step.accept(lane.queue()));
    }
    TrackedStream.Point point = lane.queued();
    for (TaskView view : views) {
      view.allocation().usedUntil(point);
    }
    return point;
  }

  public void makeRoom(TrackedStream lane) {
    if (lane.backlog() >= MAX_PENDING) {
      await(new TrackedStream.Point(lane, lane.latest().sequence() - MAX_PENDING / 2));
    }
  }

  /** Runs a step under the device's lock, if the task may still use the device. */
  public <T> T get(Supplier<T> step) {
    synchronized (memory) {
      checkUsable();
      try {
        return step.get();
      } catch (BackendException | LockstepException e) {
        throw fail(e);
      }
    }
  }

  /** The same as {@link #get}, for a step with no result. */
  public void run(Runnable step) {
    synchronized (memory) {
      checkUsable();
      guard(step);
    }
  }

  /** Runs a step under the device's lock while the stream of the collectives is idle. */
  public <T> T whenIdle(Supplier<T> step) {
    while (true) {
      drain();
      synchronized (memory) {
        if (main.backlog() == 0) {
          return get(step);
        }
      }
    }
  }

  /** The same as {@link #whenIdle}, for a step with no result. */
  public void runWhenIdle(Runnable step) {
    whenIdle(
        () -> {
          step.run();
          return true;
        });
  }

  /** Makes a step's failure the communicator's. A refused argument passes through. */
  public void guard(Runnable step) {
    try {
      step.run();
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    }
  }

  public void await(TrackedStream.Point point) {
    await(point, earlierCalls);
  }

  public void await(TrackedStream.Point point, Object what) {
    if (point.current().isVerified()) {
      return;
    }
    checkUsable();
    Wait wait = policy.start(what);
    boolean onCalls = metrics.beginWaitIfPending();
    boolean slow = false;
    try {
      point.lane().advance(point.sequence());
      while (!poll(point, slow)) {
        slow = wait.pause();
        point.lane().advance(point.sequence());
      }
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    } finally {
      endWait(onCalls);
    }
  }

  private void endWait(boolean began) {
    if (began) {
      metrics.endWait();
    }
  }

  /** Never lends its thread to an operation, which could keep it past the limit. */
  public boolean await(TrackedStream.Point point, Object what, long limitNanos) {
    Wait wait = policy.start(what);
    boolean onCalls = metrics.beginWaitIfPending();
    try {
      while (!isDone(point)) {
        if (wait.elapsedNanos() >= limitNanos) {
          return false;
        }
        guard(wait::pause);
      }
      return true;
    } finally {
      endWait(onCalls);
    }
  }

  public boolean isDone(TrackedStream.Point point) {
    return point.current().isVerified()
        || get(
            () -> {
              policy.check().run(); // A loop on isDone() is a wait too, and must end with the task.
              return poll(point, true);
            });
  }

  /** Takes note of the operations that are done, and throws if one has failed. */
  void catchUp() {
    if (!isDone(main.latest())) {
      while (main.backlog() > 0 && isDone(main.firstUnverified())) {}
    }
  }

  LockstepTimeoutException workTimedOut() {
    return policy.timeout(earlierCalls);
  }

  /** Tells the driver of the first failure, once. A task waits for that before it ends. */
  public void report() {
    synchronized (reporting) {
      Failure first = group.firstFailure();
      if (first != null && !reported) {
        reported = true;
        spec.report(first);
      }
    }
  }

  /**
   * Waits until nothing can touch memory that was last used at this point. After a failure that
   * takes the abort, since a launch that was given up may yet reach the stream.
   */
  public void awaitRelease(TrackedStream.@Nullable Point lastUse) {
    try {
      if (lastUse != null) {
        await(lastUse);
      }
    } catch (LockstepException failure) {
      // It stays the communicator's, and so the task's.
    }
    if (group.firstFailure() == null) {
      return;
    }
    boolean interrupted = Thread.interrupted();
    try {
      Wait wait =
          new WaitPolicy(
                  spec.who(),
                  policy.setting(),
                  policy.limit().plus(ABORT_TIME),
                  policy.clock(),
                  () -> {})
              .start("a failed communicator to let go of borrowed memory");
      while (!group.isClosed() || (lastUse != null && !hasLeft(lastUse))) {
        wait.pause();
      }
      memory.awaitIdle(wait);
    } catch (BackendException deviceDead) {
      // Then nothing runs on it.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public void drain() {
    await(main.latest());
  }

  /** Waits until the peers have matched this rank's calls. */
  public void confirm() {
    checkActive(); // Rank 0 has forgotten an ended task, and would never answer.
    metrics.beginWait();
    try {
      guard(() -> callLog.confirm(policy.start(peersCalls)));
    } finally {
      metrics.endWait();
    }
  }

  /** Waits for this rank's work, and throws unless all went well and the ranks agree. */
  public void verify() {
    boolean onCalls = metrics.beginWaitIfPending();
    try {
      guard(() -> callLog.close(policy.start(peersCalls)));
    } finally {
      endWait(onCalls);
    }
    drain();
    group.check();
  }

  /** Fails the communicator on every rank, and returns its first failure, which may be earlier. */
  public LockstepException fail(RuntimeException failure) {
    LockstepException named = spec.explain(failure);
    if (group.isUsable() && !(named instanceof KilledException)) {
      if (named instanceof LockstepTimeoutException) {
        named = new LockstepTimeoutException(named.getMessage() + callLog.report(), named);
      } else {
        callLog.awaitVerdict();
      }
    }
    return group.fail(named);
  }

  /** Refuses all further calls, runs a last step under the lock, and gives back the lease. */
  public void end(Runnable lastStep) {
    ended = true;
    try {
      synchronized (memory) {
        Cleanup.all(this::endTrace, lastStep);
      }
    } finally {
      metrics.end(group.firstFailure() == null);
      slot.release();
      spec.observer().ended(metrics);
    }
  }

  private void endTrace() {
    Tracer ending = tracer;
    if (ending != null) {
      guard(() -> ending.close(group.firstFailure() == null));
    }
  }

  public void checkActive() {
    if (ended) {
      throw new IllegalStateException(
          spec.who()
              + " has ended, and its communicator and buffers with it. Use them only inside the"
              + " task that got them.");
    }
  }

  private void checkUsable() {
    checkActive();
    group.check();
  }

  /** Becomes text only in an error. */
  private Object withLastCall(String words) {
    return new Object() {
      @Override
      public String toString() {
        return words + callLog.lastCall();
      }
    };
  }

  private boolean poll(TrackedStream.Point awaited, boolean thorough) {
    synchronized (memory) {
      TrackedStream.Point point = awaited.current();
      if (point.isVerified()) {
        return true;
      }
      checkUsable();
      boolean complete = point.lane().queue().isComplete(point.sequence());
      if (complete || thorough) {
        // An aborted stream also reports success, so this must follow the query.
        group.family().checkHealth();
        group.check();
        if (tracer != null) {
          tracer.collect();
        }
      }
      if (complete) {
        point.lane().verify(point.sequence());
        if (point.lane() == main) {
          metrics.reached(point.sequence());
        }
      }
      return complete;
    }
  }

  private boolean hasLeft(TrackedStream.Point awaited) {
    synchronized (memory) {
      TrackedStream.Point point = awaited.current();
      return point.isVerified() || point.lane().queue().isComplete(point.sequence());
    }
  }
}
