package dev.lockstep.internal.rank;

import dev.lockstep.LockstepException;
import dev.lockstep.Work;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.DeviceDriver;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One task's use of a slot and its communicator. Every call on the device passes through here, so
 * that none happens after the task's end and every failure reaches the other ranks. Thread safe.
 */
final class Session {
  /** CUDA blocks a caller whose queue is full, and nothing could end that wait. */
  private static final int MAX_PENDING = 256;

  private final RankSpec spec;
  private final Slot slot;
  private final DeviceMemory memory;
  private final DeviceDriver driver;
  private final Group group;
  private final CallLog calls;
  private final String endKey;
  private final Watch watch;

  private final Object earlierCalls =
      new Object() {
        @Override
        public String toString() {
          return "its work up to " + calls.lastCall();
        }
      };

  /** Operations up to this ticket are known to have succeeded. */
  private volatile long verified;

  private volatile long submitted;
  private volatile boolean ended;

  Session(RankSpec spec, Slot slot, Group group) {
    this.spec = spec;
    this.slot = slot;
    this.memory = slot.memory();
    this.driver = memory.driver();
    this.group = group;
    this.calls = new CallLog(spec.who());
    this.endKey = "end " + spec.stage();
    this.watch = spec.watch().and(this::checkPeers);
    synchronized (memory) {
      this.submitted = driver.lastTicket();
    }
    this.verified = submitted;
  }

  RankSpec spec() {
    return spec;
  }

  DeviceMemory memory() {
    return memory;
  }

  /** Puts one collective on the stream. */
  interface Launch {
    void run(Collectives collectives, Watch watch, Call call);
  }

  /** Records and starts a collective, unless one of its views has been closed. */
  Work launch(String operation, View input, View output, Object detail, Launch launch) {
    makeRoom();
    synchronized (memory) {
      checkUsable();
      input.checkOpen();
      output.checkOpen();
      Call call = calls.record(operation, input.count(), input.type(), detail);
      if (input.count() > 0) {
        guard(() -> launch.run(group.collectives(), watch, call));
        submitted = driver.lastTicket();
      }
      return new Pending(submitted, call);
    }
  }

  /** Runs a step that may queue one operation, and returns the latest ticket. */
  long submit(Consumer<DeviceDriver> step) {
    makeRoom();
    return get(
        () -> {
          step.accept(driver);
          submitted = driver.lastTicket();
          return submitted;
        });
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

  /** Makes a step's failure the communicator's. A refused argument passes through. */
  void guard(Runnable step) {
    try {
      step.run();
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    }
  }

  void await(long ticket) {
    await(ticket, earlierCalls);
  }

  void drain() {
    await(submitted);
  }

  /** Waits for this rank's work, and throws unless all went well and the ranks agree. */
  void verify() {
    drain();
    guard(() -> calls.checkSame(group.firstProposal(endKey, calls.digest(), watch)));
    group.check();
  }

  LockstepException fail(RuntimeException failure) {
    return group.fail(spec.explain(failure));
  }

  /** Refuses all further calls, runs a last step under the lock, and gives back the lease. */
  void end(Runnable lastStep) {
    ended = true;
    try {
      synchronized (memory) {
        lastStep.run();
      }
    } finally {
      slot.release();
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

  private void await(long ticket, Object what) {
    if (ticket <= verified) {
      return;
    }
    checkUsable();
    Wait wait = watch.start(what);
    boolean slow = false;
    try {
      driver.advance(ticket);
      while (!poll(ticket, slow)) {
        slow = wait.pause();
        driver.advance(ticket);
      }
    } catch (BackendException | LockstepException e) {
      throw fail(e);
    }
  }

  private boolean poll(long ticket, boolean thorough) {
    synchronized (memory) {
      if (ticket <= verified) {
        return true;
      }
      checkUsable();
      boolean complete = driver.isComplete(ticket);
      if (complete || thorough) {
        // An aborted stream also reports success, so this must follow the query.
        group.collectives().checkHealth();
        group.check();
      }
      if (complete) {
        verified = ticket;
      }
      return complete;
    }
  }

  private void makeRoom() {
    if (submitted - verified >= MAX_PENDING) {
      await(submitted - MAX_PENDING / 2);
    }
  }

  private void checkPeers() {
    group.check();
    String firstToEnd = group.decision(endKey);
    if (firstToEnd != null) {
      calls.checkNotPast(firstToEnd);
    }
  }

  private final class Pending implements Work {
    private final long ticket;
    private final Call call;

    Pending(long ticket, Call call) {
      this.ticket = ticket;
      this.call = call;
    }

    @Override
    public void await() {
      Session.this.await(ticket, call);
    }

    @Override
    public boolean isDone() {
      if (ticket <= verified) {
        return true;
      }
      return get(
          () -> {
            watch.check().run(); // A loop on isDone() is a wait too, and must end with the task.
            return poll(ticket, true);
          });
    }
  }
}
