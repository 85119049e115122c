package dev.lockstep.internal.rank;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.Failure;
import dev.lockstep.internal.KilledException;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.audit.Journal;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.DeviceQueue;
import dev.lockstep.internal.observe.Meter;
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
final class Session {
  /** CUDA blocks a caller whose queue is full, and nothing could end that wait. */
  private static final int MAX_PENDING = 256;

  /** What an abort may take, however short the timeout. */
  private static final Duration ABORT_TIME = Duration.ofSeconds(10);

  private final RankSpec spec;
  private final Slot slot;
  private final DeviceMemory memory;
  private final Group group;
  private final Journal journal;
  private final Lane main;
  private final Watch watch;
  private final Meter meter;
  private final Set<Team> teams = new HashSet<>();
  private @Nullable Tracer tracer;
  private final Object earlierCalls = withLastCall("its work up to ");
  private final Object peersCalls = withLastCall("its peers to reach ");
  private final Object reporting = new Object();
  private boolean reported;
  private volatile boolean ended;

  Session(RankSpec spec, Slot slot, Group group) {
    this.spec = spec;
    this.slot = slot;
    this.memory = slot.memory();
    this.group = group;
    this.meter = new Meter(spec.facts(group.id(), memory.info()), System::nanoTime);
    this.journal = group.audit().open(spec.stage());
    this.watch = spec.watch().and(journal::checkAudited).and(group::check);
    synchronized (memory) {
      DeviceQueue queue = memory.driver().stream();
      this.main = new Lane(queue, queue.lastTicket());
    }
  }

  RankSpec spec() {
    return spec;
  }

  DeviceMemory memory() {
    return memory;
  }

  Group group() {
    return group;
  }

  Journal journal() {
    return journal;
  }

  Meter meter() {
    return meter;
  }

  /** Shows the task to its observer. The stream must be idle. */
  void begin() {
    spec.observer().began(meter);
    if (meter.facts().traces()) {
      run(() -> tracer = new Tracer(memory.driver().timer(), meter, main));
    }
  }

  /** Counts a call that was launched from {@code since} on. It needs the lock. */
  void count(Request request, Lane.Point point, long since) {
    meter.launched(point.ticket(), request.call(), request.bytes(), since);
    Team team = request.team();
    if (!team.party().id().isEmpty() && teams.add(team)) {
      meter.usesSplit(
          "ranks %s %s"
              .formatted(team.party().members(), team.options().communicatorKey().replace("{}", ""))
              .strip());
    }
  }

  Watch watch() {
    return watch;
  }

  /** Returns the stream of the collectives. */
  Lane main() {
    return main;
  }

  /**
   * Queues a step that uses these views, after their earlier uses on any stream.
   *
   * @param what names it in a trace; null if it only orders others
   */
  Lane.Point submit(
      Lane lane, List<View> views, @Nullable Object what, Consumer<DeviceQueue> step) {
    makeRoom(lane);
    return get(
        () -> {
          views.forEach(View::checkFree);
          return queue(lane, views, what, step);
        });
  }

  /** The same, for a caller that holds the lock and has checked the views. */
  Lane.Point queue(Lane lane, List<View> views, @Nullable Object what, Consumer<DeviceQueue> step) {
    for (View view : views) {
      lane.follow(view.allocation().lastUse());
    }
    if (tracer == null || what == null) {
      step.accept(lane.queue());
    } else {
      tracer.trace(lane, what, () -> step.accept(lane.queue()));
    }
    Lane.Point point = lane.queued();
    for (View view : views) {
      view.allocation().usedUntil(point);
    }
    return point;
  }

  void makeRoom(Lane lane) {
    if (lane.backlog() >= MAX_PENDING) {
      await(new Lane.Point(lane, lane.latest().ticket() - MAX_PENDING / 2));
    }
  }

  /** Runs a step under the device's lock, if the task may still use the device. */
  <T> T get(Supplier<T> step) {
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
  void run(Runnable step) {
    synchronized (memory) {
      checkUsable();
      guard(step);
    }
  }

  /** Runs a step under the device's lock while the stream of the collectives is idle. */
  <T> T whenIdle(Supplier<T> step) {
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
  void runWhenIdle(Runnable step) {
    whenIdle(
        () -> {
          step.run();
          return true;
        });
  }

  /** Makes a step's failure the communicator's. A refused argument passes through. */
  void guard(Runnable step) {
    try {
      step.run();
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    }
  }

  void await(Lane.Point point) {
    await(point, earlierCalls);
  }

  void await(Lane.Point point, Object what) {
    if (point.current().isVerified()) {
      return;
    }
    checkUsable();
    Wait wait = watch.start(what);
    boolean onCalls = meter.beginWaitIfPending();
    boolean slow = false;
    try {
      point.lane().advance(point.ticket());
      while (!poll(point, slow)) {
        slow = wait.pause();
        point.lane().advance(point.ticket());
      }
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    } finally {
      endWait(onCalls);
    }
  }

  private void endWait(boolean began) {
    if (began) {
      meter.endWait();
    }
  }

  /** Never lends its thread to an operation, which could keep it past the limit. */
  boolean await(Lane.Point point, Object what, long limitNanos) {
    Wait wait = watch.start(what);
    boolean onCalls = meter.beginWaitIfPending();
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

  boolean isDone(Lane.Point point) {
    return point.current().isVerified()
        || get(
            () -> {
              watch.check().run(); // A loop on isDone() is a wait too, and must end with the task.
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
    return watch.timeout(earlierCalls);
  }

  /** Tells the driver of the first failure, once. A task waits for that before it ends. */
  void report() {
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
  void awaitRelease(Lane.@Nullable Point lastUse) {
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
          new Watch(
                  spec.who(),
                  watch.setting(),
                  watch.limit().plus(ABORT_TIME),
                  watch.clock(),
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

  void drain() {
    await(main.latest());
  }

  /** Waits until the peers have matched this rank's calls. */
  void confirm() {
    checkActive(); // Rank 0 has forgotten an ended task, and would never answer.
    meter.beginWait();
    try {
      guard(() -> journal.confirm(watch.start(peersCalls)));
    } finally {
      meter.endWait();
    }
  }

  /** Waits for this rank's work, and throws unless all went well and the ranks agree. */
  void verify() {
    boolean onCalls = meter.beginWaitIfPending();
    try {
      guard(() -> journal.close(watch.start(peersCalls)));
    } finally {
      endWait(onCalls);
    }
    drain();
    group.check();
  }

  /** Fails the communicator on every rank, and returns its first failure, which may be earlier. */
  LockstepException fail(RuntimeException failure) {
    LockstepException named = spec.explain(failure);
    if (group.isUsable() && !(named instanceof KilledException)) {
      if (named instanceof LockstepTimeoutException) {
        named = new LockstepTimeoutException(named.getMessage() + journal.report(), named);
      } else {
        journal.awaitVerdict();
      }
    }
    return group.fail(named);
  }

  /** Refuses all further calls, runs a last step under the lock, and gives back the lease. */
  void end(Runnable lastStep) {
    ended = true;
    try {
      synchronized (memory) {
        Cleanup.all(this::endTrace, lastStep);
      }
    } finally {
      meter.end(group.firstFailure() == null);
      slot.release();
      spec.observer().ended(meter);
    }
  }

  private void endTrace() {
    Tracer ending = tracer;
    if (ending != null) {
      guard(() -> ending.close(group.firstFailure() == null));
    }
  }

  void checkActive() {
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
        return words + journal.lastCall();
      }
    };
  }

  private boolean poll(Lane.Point awaited, boolean thorough) {
    synchronized (memory) {
      Lane.Point point = awaited.current();
      if (point.isVerified()) {
        return true;
      }
      checkUsable();
      boolean complete = point.lane().queue().isComplete(point.ticket());
      if (complete || thorough) {
        // An aborted stream also reports success, so this must follow the query.
        group.fabric().checkHealth();
        group.check();
        if (tracer != null) {
          tracer.collect();
        }
      }
      if (complete) {
        point.lane().verify(point.ticket());
        if (point.lane() == main) {
          meter.reached(point.ticket());
        }
      }
      return complete;
    }
  }

  private boolean hasLeft(Lane.Point awaited) {
    synchronized (memory) {
      Lane.Point point = awaited.current();
      return point.isVerified() || point.lane().queue().isComplete(point.ticket());
    }
  }
}
