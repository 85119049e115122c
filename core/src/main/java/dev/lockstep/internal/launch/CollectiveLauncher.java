package dev.lockstep.internal.launch;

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
import dev.lockstep.internal.callcheck.NumberedCall;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.task.RankWaiter;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The launcher of a task's calls: it logs each and puts it on the main stream, at once or when its
 * thread's {@code group()} ends. In a capture it hands them to the graph instead. Thread safe.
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
  private final GraphCapturer graphs;
  private final GraphBacklog graphBacklog;
  private final CallMeter meter;
  private final @Nullable ProcessMeeting meeting;
  private final Map<Thread, OpenGroup> groups = new ConcurrentHashMap<>();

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
    this.graphs = new GraphCapturer(device, this);
    this.graphBacklog = new GraphBacklog(waiter);
    this.meter = new CallMeter(context.metrics());
    this.meeting = ProcessMeeting.of(context);
  }

  public GraphCapturer graphs() {
    return graphs;
  }

  GraphBacklog graphBacklog() {
    return graphBacklog;
  }

  CallMeter meter() {
    return meter;
  }

  /** Returns whether the options put a check before or after each call. */
  boolean checksEachCall() {
    return strict || checksNan;
  }

  /**
   * Launches a call, or adds it to this thread's open group. It runs after what is now on {@code
   * after}.
   */
  public Work submit(CollectiveOp collective, @Nullable TrackedStream after) {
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

  public Work group(GroupedCalls calls) {
    requireNonNull(calls, "The group's calls are null.");
    context.checkActive();
    OpenGroup outer = groups.get(Thread.currentThread());
    OpenGroup group =
        outer != null ? outer : new OpenGroup(new ArrayList<>(), new TaskWork(device));
    int earlier = group.calls.size();
    groups.put(Thread.currentThread(), group);
    try {
      make("A group's calls", calls);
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
      TrackedStream main = context.main();
      group.work.launched(
          device.graphs().isCapturing() ? main.captured() : main.latest(),
          "a group of " + group.calls.size() + " calls");
    }
    return group.work;
  }

  /** Refuses a call that may wait for earlier ones, inside a group or a capture. */
  public void checkMayWait(String operation) {
    device.graphs().checkNotCapturing(operation);
    if (groups.containsKey(Thread.currentThread())) {
      throw new IllegalStateException(
          "%s may have to wait, but nothing in a group starts before the group ends. Call it outside group()."
              .formatted(operation));
    }
  }

  /** Runs a call that has several steps, with no other thread's calls between them. */
  public <T> T runExclusively(String operation, Supplier<T> call) {
    checkMayWait(operation);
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

  static void make(String name, GroupedCalls calls) {
    try {
      calls.make();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new LockstepException(name + " threw " + e, e);
    }
  }

  /** Returns whether it is a collective with no step before or after its launch. */
  private boolean isPlain(CollectiveOp collective) {
    return !checksEachCall()
        && meeting == null
        && !device.graphs().isCapturing()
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
      graphBacklog.makeRoom(1);
      return context.lockAndGet(
          () -> {
            for (TaskView view : collective.reads()) {
              view.checkAvailable(false);
            }
            for (TaskView view : collective.writes()) {
              view.checkAvailable(true);
            }
            NumberedCall call = context.callLog().record(collective.call());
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
            meter.count(collective, point, since);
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
    if (after != null) {
      device.graphs().checkNoOtherStream();
    }
    if (device.graphs().isCapturing()) {
      collective.handle().backendComm().checkCapturable();
    }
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

  /**
   * Logs a batch, and makes the connections that its launch could not. It returns the first call.
   * The caller holds this object's lock.
   */
  NumberedCall announce(CallBatch batch) {
    NumberedCall first =
        context.lockAndGet(() -> context.callLog().recordAll(batch.logSteps(), batch.ops().size()));
    if (strict || mayConnect(batch)) {
      waiter.awaitMatched();
    }
    meet(batch.ops(), first);
    if (batch.isTransfer() && context.spec().backend().usesGpus()) {
      Preconnect.connectPeers(
          device, batch.handle(), batch.ops().stream().map(op -> op.call().peer()).toList(), first);
    }
    return first;
  }

  /** Waits for any other ranks of this process to reach calls that are logged. */
  void meet(List<CollectiveOp> calls, Object what) {
    if (meeting != null) {
      meeting.meet(calls, what);
    }
  }

  /** Launches a batch whose memory a graph holds. The caller holds this object's lock. */
  void launchAgain(CallBatch batch) {
    launchTogether(
        batch.ops().stream()
            .map(op -> new PendingCall(op, List.of(), null, new TaskWork(device)))
            .toList());
  }

  /** Launches one communicator's collectives, or its transfers. */
  private void launchTogether(List<PendingCall> calls) {
    CallBatch batch = new CallBatch(calls.stream().map(PendingCall::collective).toList());
    List<TaskView> views = batch.views();
    if (device.graphs().isCapturing()) {
      TrackedStream.Point captured =
          context.lockAndGet(
              () ->
                  device.enqueueLocked(
                      context.main(),
                      views,
                      batch,
                      backendStream -> batch.start(backendStream, context.policy(), batch)));
      calls.forEach(pending -> pending.work.launched(captured, batch));
      return;
    }
    waiter.makeRoom(context.main());
    graphBacklog.makeRoom(calls.size());
    NumberedCall first = announce(batch);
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
                      backendStream -> batch.start(backendStream, context.policy(), first));
              meter.count(batch, at, since);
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
  private boolean mayConnect(CallBatch batch) {
    CommHandle handle = batch.handle();
    CollectiveOp first = batch.ops().get(0);
    return connectsLazily
        && handle.markConnected(first.connections())
        && handle.options().get(Setting.LAZY_SETUP_CHANNELS)
        && (batch.ops().size() == 1 || !first.isTransfer());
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
