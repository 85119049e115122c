package dev.lockstep.internal.collective;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.GroupedCalls;
import dev.lockstep.LockstepException;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.Allocation;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.buffer.TaskWork;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallLog;
import dev.lockstep.internal.callcheck.NumberedCall;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.task.RankWaiter;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The launcher of a task's calls: it logs each and puts it on the main stream, at once or when its
 * thread's {@code group()} ends. Thread safe.
 */
public final class CollectiveLauncher {
  /**
   * One stream runs one communicator's operations at a time, so all ranks must take the
   * communicators of a group in the same order, whatever order they made the calls in.
   */
  private static final Comparator<PendingCall> LAUNCH_ORDER =
      Comparator.<PendingCall, String>comparing(
              pending -> pending.collective.handle().rankSet().id())
          .thenComparing(pending -> pending.collective.isTransfer());

  private final TaskDevice device;
  private final RankContext context;
  private final RankWaiter waiter;
  private final boolean connectsLazily;
  private final boolean strict;
  private final boolean checksNan;
  private final Map<Thread, OpenGroup> groups = new ConcurrentHashMap<>();

  /** The splits that the metrics have been told of. Guarded by the device's lock. */
  private final Set<CommHandle> usedSplits = new HashSet<>();

  /** Keeps other threads' calls from coming between the steps of one call. */
  private final Object launchLock = new Object();

  @GuardedBy("launchLock")
  private boolean closed;

  /**
   * A call that has yet to launch. {@code ready} is the point that it must wait for on the caller's
   * stream, if it named one.
   */
  private record PendingCall(
      CollectiveOp collective,
      List<Allocation.PendingUse> pendingUses,
      TrackedStream.@Nullable Point ready,
      TaskWork work) {}

  private record OpenGroup(List<PendingCall> calls, TaskWork work) {}

  public CollectiveLauncher(TaskDevice device) {
    this.device = device;
    this.context = device.context();
    this.waiter = context.waiter();
    this.connectsLazily = context.spec().backend().usesGpus() && context.spec().size() > 1;
    this.strict = context.spec().options().get(Setting.STRICT);
    this.checksNan = context.spec().options().get(Setting.CHECK_NAN);
  }

  /**
   * Launches a call, or adds it to this thread's open group. It runs after what is now on {@code
   * after}.
   */
  Work submit(CollectiveOp collective, @Nullable TrackedStream after) {
    OpenGroup group = groups.isEmpty() ? null : groups.get(Thread.currentThread());
    if (group == null && after == null && isPlain(collective)) {
      return launchPlain(collective);
    }
    PendingCall pending;
    try {
      pending = context.lockAndGet(() -> reserveViews(collective, after, group != null));
    } catch (RuntimeException e) {
      Cleanup.after(e, () -> closeScratch(collective));
      throw e;
    }
    if (group == null) {
      launch(List.of(pending));
    } else {
      group.calls.add(pending);
    }
    return pending.work;
  }

  Work group(GroupedCalls calls) {
    requireNonNull(calls, "The group's calls are null.");
    context.checkActive();
    OpenGroup outer = groups.get(Thread.currentThread());
    OpenGroup group =
        outer != null ? outer : new OpenGroup(new ArrayList<>(), new TaskWork(device));
    int earlier = group.calls.size();
    groups.put(Thread.currentThread(), group);
    try {
      make(calls);
    } catch (RuntimeException | Error e) {
      List<PendingCall> own = group.calls.subList(earlier, group.calls.size());
      drop(own, e);
      own.clear();
      if (outer == null) {
        group.work.dropped(e);
      }
      throw e;
    } finally {
      if (outer == null) {
        groups.remove(Thread.currentThread());
      }
    }
    if (outer == null) {
      group.calls.sort(LAUNCH_ORDER);
      try {
        launch(group.calls);
      } catch (RuntimeException | Error e) {
        group.work.dropped(e);
        throw e;
      }
      group.work.launched(context.main().latest(), "a group of " + group.calls.size() + " calls");
    }
    return group.work;
  }

  /** Refuses a call that waits for its result, inside a group. */
  void checkOutsideGroup(String operation) {
    if (groups.containsKey(Thread.currentThread())) {
      throw new IllegalStateException(
          "%s waits for its result, but nothing in a group starts before the group ends. Call it outside group()."
              .formatted(operation));
    }
  }

  /** Runs a call that has several steps, with no other thread's calls between them. */
  <T> T runExclusively(String operation, Supplier<T> call) {
    checkOutsideGroup(operation);
    synchronized (launchLock) {
      checkOpen();
      return call.get();
    }
  }

  /**
   * Refuses all calls from now on. One from another thread after the task has returned would never
   * be checked against the peers'.
   */
  public void close() {
    synchronized (launchLock) {
      closed = true;
    }
  }

  @GuardedBy("launchLock")
  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException(
          context.spec().who()
              + " has ended. Wait for your threads and futures before the function returns.");
    }
  }

  private static void make(GroupedCalls calls) {
    try {
      calls.make();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new LockstepException("A group's calls threw " + e, e);
    }
  }

  /** Returns whether it is a collective with no step before or after its launch. */
  private boolean isPlain(CollectiveOp collective) {
    return !strict
        && !checksNan
        && collective.scratch() == null
        && !collective.isTransfer()
        && (!connectsLazily || collective.handle().hasConnected(collective.connections()));
  }

  /**
   * Launches the usual call, under one hold of the device's lock, so that its views need not be
   * reserved. This path exists because a training loop makes too few calls for the JIT to compile
   * the general one, which then costs several times as much.
   */
  private Work launchPlain(CollectiveOp collective) {
    synchronized (launchLock) {
      checkOpen();
      waiter.makeRoom(context.main());
      return context.lockAndGet(
          () -> {
            for (TaskView view : collective.reads()) {
              view.checkAvailable(false);
            }
            for (TaskView view : collective.writes()) {
              view.checkAvailable(true);
            }
            NumberedCall call = context.callLog().record(List.of(collective.call()));
            long since = context.metrics().now();
            TrackedStream.Point point =
                device.enqueueLocked(
                    context.main(),
                    collective.views(),
                    call,
                    backendStream ->
                        collective
                            .handle()
                            .backendComm()
                            .launch(collective.body(), context.policy(), call));
            count(collective, point, since);
            return new TaskWork(device).launched(point, call);
          });
    }
  }

  /**
   * Reserves a call's views until it launches, so that closing their buffers does not free them and
   * no other call writes them.
   */
  private PendingCall reserveViews(
      CollectiveOp collective, @Nullable TrackedStream after, boolean grouped) {
    List<Allocation.PendingUse> pendingUses = new ArrayList<>();
    collective
        .reads()
        .forEach(view -> pendingUses.add(new Allocation.PendingUse(view, false, grouped)));
    collective
        .writes()
        .forEach(view -> pendingUses.add(new Allocation.PendingUse(view, true, grouped)));
    pendingUses.forEach(use -> use.view().checkAvailable(use.writes()));
    PendingCall pending =
        new PendingCall(
            collective, pendingUses, after == null ? null : after.mark(), new TaskWork(device));
    pendingUses.forEach(Allocation.PendingUse::take);
    return pending;
  }

  private void launch(List<PendingCall> calls) {
    try {
      checkOwnTransfers(calls);
      synchronized (launchLock) {
        checkOpen();
        int from = 0;
        for (int to = 1; to <= calls.size(); to++) {
          if (to == calls.size() || LAUNCH_ORDER.compare(calls.get(from), calls.get(to)) != 0) {
            launchTogether(calls.subList(from, to));
            from = to;
          }
        }
      }
    } catch (RuntimeException | Error e) {
      drop(calls, e);
      throw e;
    }
    release(calls);
  }

  /** Launches one communicator's collectives, or its transfers. */
  private void launchTogether(List<PendingCall> calls) {
    CommHandle handle = calls.get(0).collective.handle();
    waiter.makeRoom(context.main());
    NumberedCall first = context.lockAndGet(() -> record(calls));
    if (strict || mayConnect(handle, calls)) {
      waiter.awaitMatched();
    }
    if (calls.get(0).collective.isTransfer()) {
      Preconnect.connectPeers(
          device,
          handle,
          calls.stream().map(pending -> pending.collective.call().peer()).toList(),
          first);
    }
    List<TaskView> views = new ArrayList<>();
    for (PendingCall pending : calls) {
      views.addAll(pending.collective.views());
    }
    for (int i = 0; checksNan && i < calls.size(); i++) {
      PendingCall pending = calls.get(i);
      context.lockAndRun(
          () ->
              device.enqueueLocked(
                  context.main(),
                  views,
                  null,
                  backendStream -> context.main().follow(pending.ready)));
      NanCheck.before(
          device,
          pending.collective,
          new NumberedCall(first.number() + i, pending.collective.call()));
    }
    TrackedStream.Point point =
        context.lockAndGet(
            () -> {
              calls.forEach(pending -> context.main().follow(pending.ready));
              long since = context.metrics().now();
              TrackedStream.Point at =
                  device.enqueueLocked(
                      context.main(),
                      views,
                      first,
                      backendStream -> start(handle, calls, backendStream, first));
              calls.forEach(pending -> count(pending.collective, at, since));
              return at;
            });
    for (int i = 0; i < calls.size(); i++) {
      Object call = new NumberedCall(first.number() + i, calls.get(i).collective.call());
      calls.get(i).work.launched(point, call);
      if (checksNan) {
        NanCheck.after(device, calls.get(i).collective, call);
      }
    }
  }

  /**
   * Returns whether the launch will make new connections, and should first wait for the peers to
   * reach it. NCCL leaks a socket for each connection that an abort finds half made, and connecting
   * waits for the peers anyway. A group of transfers cannot wait: a peer may need one of them
   * before it makes its next.
   */
  private boolean mayConnect(CommHandle handle, List<PendingCall> calls) {
    CollectiveOp first = calls.get(0).collective;
    return connectsLazily
        && handle.markConnected(first.connections())
        && handle.options().get(Setting.LAZY_SETUP_CHANNELS)
        && (calls.size() == 1 || !first.isTransfer());
  }

  /**
   * Adds a call to the metrics, as launched at the time {@code since}. The caller holds the
   * device's lock.
   */
  private void count(CollectiveOp collective, TrackedStream.Point point, long since) {
    RankMetrics metrics = context.metrics();
    metrics.launched(point.sequence(), collective.call().operation(), collective.bytes(), since);
    CommHandle handle = collective.handle();
    if (!handle.rankSet().id().isEmpty() && usedSplits.add(handle)) {
      metrics.usesSplit(
          "ranks %s %s"
              .formatted(
                  handle.rankSet().members(), handle.options().communicatorKey().replace("{}", ""))
              .strip());
    }
  }

  private NumberedCall record(List<PendingCall> calls) {
    CallLog callLog = context.callLog();
    if (calls.get(0).collective.isTransfer()) {
      return callLog.record(calls.stream().map(pending -> pending.collective.call()).toList());
    }
    NumberedCall first =
        callLog.record(List.of(calls.get(0).collective.call().inGroupOf(calls.size())));
    for (int i = 1; i < calls.size(); i++) {
      callLog.record(List.of(calls.get(i).collective.call().inGroupOf(calls.size())));
    }
    return first;
  }

  private void start(
      CommHandle handle, List<PendingCall> calls, BackendStream backendStream, Object what) {
    List<BackendStream.Copy> in = new ArrayList<>();
    List<BackendStream.Copy> out = new ArrayList<>();
    for (PendingCall pending : calls) {
      CollectiveOp.ScratchCopy scratch = pending.collective.scratch();
      if (scratch != null) {
        in.addAll(scratch.in());
        out.addAll(scratch.out());
      }
    }
    if (!in.isEmpty()) {
      backendStream.copyAll(in);
    }
    handle
        .backendComm()
        .launch(
            primitives -> calls.forEach(pending -> pending.collective.body().accept(primitives)),
            context.policy(),
            what);
    if (!out.isEmpty()) {
      backendStream.copyAll(out);
    }
  }

  /**
   * Checks the transfers between a rank and itself. No peer can match them, so both ends must be in
   * one group.
   */
  private void checkOwnTransfers(List<PendingCall> calls) {
    Map<List<Object>, List<Object>> lengths = new HashMap<>();
    for (PendingCall pending : calls) {
      Call call = pending.collective.call();
      if (call.peer() == context.spec().rank()) {
        lengths
            .computeIfAbsent(List.of(call.rankSet(), call.operation()), key -> new ArrayList<>())
            .add(List.of(call.signature().count(), requireNonNull(call.signature().type())));
      }
    }
    for (List<Object> key : lengths.keySet()) {
      List<Object> sent = lengths.getOrDefault(List.of(key.get(0), Operation.SEND), List.of());
      List<Object> received =
          lengths.getOrDefault(List.of(key.get(0), Operation.RECEIVE), List.of());
      if (!sent.equals(received)) {
        throw new IllegalArgumentException(
            "%s sends itself %s, but receives %s from itself. Put both ends in one group(), with one type and length."
                .formatted(context.spec().who(), sent, received));
      }
    }
  }

  private void drop(List<PendingCall> calls, Throwable cause) {
    calls.forEach(pending -> pending.work.dropped(cause));
    Cleanup.after(cause, () -> release(calls));
  }

  private void release(List<PendingCall> calls) {
    List<Runnable> steps = new ArrayList<>();
    for (PendingCall pending : calls) {
      pending.pendingUses.forEach(use -> steps.add(use::release));
      steps.add(() -> closeScratch(pending.collective));
    }
    synchronized (context.lock()) {
      Cleanup.all(steps);
    }
  }

  private static void closeScratch(CollectiveOp collective) {
    if (collective.scratch() != null) {
      collective.scratch().buffer().close();
    }
  }
}
