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
 * Puts a task's requests on the stream: at once, or when their thread's group ends. Thread safe.
 */
public final class CollectiveLauncher {
  /**
   * One stream runs one communicator's operations at a time, so all ranks must take the
   * communicators of a group in the same order, whatever order they made the calls in.
   */
  private static final Comparator<Queued> LAUNCH_ORDER =
      Comparator.<Queued, String>comparing(queued -> queued.request.team().rankSet().id())
          .thenComparing(queued -> queued.request.isTransfer());

  private final TaskDevice device;
  private final RankContext session;
  private final RankWaiter waiter;
  private final boolean connectsLazily;
  private final boolean strict;
  private final boolean checksNan;
  private final Map<Thread, OpenGroup> groups = new ConcurrentHashMap<>();

  /** The splits that the metrics have been told of. Guarded by the device's lock. */
  private final Set<CommHandle> usedSplits = new HashSet<>();

  /** Keeps another thread's calls from between the steps of one call. */
  private final Object turn = new Object();

  @GuardedBy("turn")
  private boolean closed;

  /** {@code ready} is where the caller's stream was at the call. */
  private record Queued(
      CollectiveOp request,
      List<Allocation.Claim> claims,
      TrackedStream.@Nullable Point ready,
      TaskWork work) {}

  private record OpenGroup(List<Queued> calls, TaskWork work) {}

  public CollectiveLauncher(TaskDevice device) {
    this.device = device;
    this.session = device.session();
    this.waiter = session.waiter();
    this.connectsLazily = session.spec().backend().usesGpus() && session.spec().size() > 1;
    this.strict = session.spec().options().get(Setting.STRICT);
    this.checksNan = session.spec().options().get(Setting.CHECK_NAN);
  }

  Work submit(CollectiveOp request, @Nullable TrackedStream after) {
    OpenGroup group = groups.isEmpty() ? null : groups.get(Thread.currentThread());
    if (group == null && after == null && isPlain(request)) {
      return launchPlain(request);
    }
    Queued queued;
    try {
      queued = session.lockAndGet(() -> admit(request, after, group != null));
    } catch (RuntimeException e) {
      Cleanup.after(e, () -> closeDetour(request));
      throw e;
    }
    if (group == null) {
      launch(List.of(queued));
    } else {
      group.calls.add(queued);
    }
    return queued.work;
  }

  Work group(GroupedCalls calls) {
    requireNonNull(calls, "The group's calls are null.");
    session.checkActive();
    OpenGroup outer = groups.get(Thread.currentThread());
    OpenGroup group =
        outer != null ? outer : new OpenGroup(new ArrayList<>(), new TaskWork(device));
    int earlier = group.calls.size();
    groups.put(Thread.currentThread(), group);
    try {
      make(calls);
    } catch (RuntimeException | Error e) {
      List<Queued> own = group.calls.subList(earlier, group.calls.size());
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
      group.work.launched(session.main().latest(), "a group of " + group.calls.size() + " calls");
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

  /** Runs a call that has several steps. */
  <T> T inOneTurn(String operation, Supplier<T> call) {
    checkOutsideGroup(operation);
    synchronized (turn) {
      checkOpen();
      return call.get();
    }
  }

  /**
   * Refuses other threads' calls from now on. One after the task's last word would go unchecked.
   */
  public void close() {
    synchronized (turn) {
      closed = true;
    }
  }

  @GuardedBy("turn")
  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException(
          session.spec().who()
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
  private boolean isPlain(CollectiveOp request) {
    return !strict
        && !checksNan
        && request.detour() == null
        && !request.isTransfer()
        && (!connectsLazily || request.team().hasConnected(request.connections()));
  }

  /**
   * The usual call, under one hold of the lock and so with no claims. A training loop makes too few
   * calls for the JIT to compile the general path, which then costs several times this one.
   */
  private Work launchPlain(CollectiveOp request) {
    synchronized (turn) {
      checkOpen();
      waiter.makeRoom(session.main());
      return session.lockAndGet(
          () -> {
            for (TaskView view : request.reads()) {
              view.checkClaimable(false);
            }
            for (TaskView view : request.writes()) {
              view.checkClaimable(true);
            }
            NumberedCall call = session.callLog().record(List.of(request.call()));
            long since = session.metrics().now();
            TrackedStream.Point point =
                device.enqueueLocked(
                    session.main(),
                    request.views(),
                    call,
                    queue ->
                        request
                            .team()
                            .collectives()
                            .launch(request.body(), session.policy(), call));
            count(request, point, since);
            return new TaskWork(device).launched(point, call);
          });
    }
  }

  /** Claims a request's memory, so that it outlives a close and nothing else touches it. */
  private Queued admit(CollectiveOp request, @Nullable TrackedStream after, boolean grouped) {
    List<Allocation.Claim> claims = new ArrayList<>();
    request.reads().forEach(view -> claims.add(new Allocation.Claim(view, false, grouped)));
    request.writes().forEach(view -> claims.add(new Allocation.Claim(view, true, grouped)));
    claims.forEach(claim -> claim.view().checkClaimable(claim.writes()));
    Queued queued =
        new Queued(request, claims, after == null ? null : after.mark(), new TaskWork(device));
    claims.forEach(Allocation.Claim::take);
    return queued;
  }

  private void launch(List<Queued> calls) {
    try {
      checkOwnTransfers(calls);
      synchronized (turn) {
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
  private void launchTogether(List<Queued> calls) {
    CommHandle team = calls.get(0).request.team();
    waiter.makeRoom(session.main());
    NumberedCall first = session.lockAndGet(() -> record(calls));
    if (strict || mayConnect(team, calls)) {
      waiter.confirm();
    }
    if (calls.get(0).request.isTransfer()) {
      Preconnect.introduce(
          device, team, calls.stream().map(queued -> queued.request.call().peer()).toList(), first);
    }
    List<TaskView> views = new ArrayList<>();
    for (Queued queued : calls) {
      views.addAll(queued.request.views());
    }
    for (int i = 0; checksNan && i < calls.size(); i++) {
      Queued queued = calls.get(i);
      session.lockAndRun(
          () ->
              device.enqueueLocked(
                  session.main(), views, null, queue -> session.main().follow(queued.ready)));
      NanCheck.before(
          device, queued.request, new NumberedCall(first.number() + i, queued.request.call()));
    }
    TrackedStream.Point point =
        session.lockAndGet(
            () -> {
              calls.forEach(queued -> session.main().follow(queued.ready));
              long since = session.metrics().now();
              TrackedStream.Point at =
                  device.enqueueLocked(
                      session.main(), views, first, queue -> start(team, calls, queue, first));
              calls.forEach(queued -> count(queued.request, at, since));
              return at;
            });
    for (int i = 0; i < calls.size(); i++) {
      Object call = new NumberedCall(first.number() + i, calls.get(i).request.call());
      calls.get(i).work.launched(point, call);
      if (checksNan) {
        NanCheck.after(device, calls.get(i).request, call);
      }
    }
  }

  /**
   * NCCL leaks a socket for each connection that an abort finds half made, and connecting waits for
   * the peers anyway. So such a call first waits for them here. A group of transfers cannot: a peer
   * may need one of them before it makes its next.
   */
  private boolean mayConnect(CommHandle team, List<Queued> calls) {
    CollectiveOp first = calls.get(0).request;
    return connectsLazily
        && team.connects(first.connections())
        && team.options().get(Setting.LAZY_SETUP_CHANNELS)
        && (calls.size() == 1 || !first.isTransfer());
  }

  /** Counts a call that was launched from {@code since} on. It needs the lock. */
  private void count(CollectiveOp request, TrackedStream.Point point, long since) {
    RankMetrics metrics = session.metrics();
    metrics.launched(point.sequence(), request.call().operation(), request.bytes(), since);
    CommHandle team = request.team();
    if (!team.rankSet().id().isEmpty() && usedSplits.add(team)) {
      metrics.usesSplit(
          "ranks %s %s"
              .formatted(
                  team.rankSet().members(), team.options().communicatorKey().replace("{}", ""))
              .strip());
    }
  }

  private NumberedCall record(List<Queued> calls) {
    CallLog callLog = session.callLog();
    if (calls.get(0).request.isTransfer()) {
      return callLog.record(calls.stream().map(queued -> queued.request.call()).toList());
    }
    NumberedCall first =
        callLog.record(List.of(calls.get(0).request.call().inGroupOf(calls.size())));
    for (int i = 1; i < calls.size(); i++) {
      callLog.record(List.of(calls.get(i).request.call().inGroupOf(calls.size())));
    }
    return first;
  }

  private void start(CommHandle team, List<Queued> calls, BackendStream queue, Object what) {
    List<BackendStream.Copy> in = new ArrayList<>();
    List<BackendStream.Copy> out = new ArrayList<>();
    for (Queued queued : calls) {
      CollectiveOp.Detour detour = queued.request.detour();
      if (detour != null) {
        in.addAll(detour.in());
        out.addAll(detour.out());
      }
    }
    if (!in.isEmpty()) {
      queue.copyAll(in);
    }
    team.collectives()
        .launch(
            operations -> calls.forEach(queued -> queued.request.body().accept(operations)),
            session.policy(),
            what);
    if (!out.isEmpty()) {
      queue.copyAll(out);
    }
  }

  /** No peer can match a transfer between a rank and itself, so its own group must. */
  private void checkOwnTransfers(List<Queued> calls) {
    Map<List<Object>, List<Object>> lengths = new HashMap<>();
    for (Queued queued : calls) {
      Call call = queued.request.call();
      if (call.peer() == session.spec().rank()) {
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
                .formatted(session.spec().who(), sent, received));
      }
    }
  }

  private void drop(List<Queued> calls, Throwable cause) {
    calls.forEach(queued -> queued.work.dropped(cause));
    Cleanup.after(cause, () -> release(calls));
  }

  private void release(List<Queued> calls) {
    List<Runnable> steps = new ArrayList<>();
    for (Queued queued : calls) {
      queued.claims.forEach(claim -> steps.add(claim::release));
      steps.add(() -> closeDetour(queued.request));
    }
    synchronized (session.lock()) {
      Cleanup.all(steps);
    }
  }

  private static void closeDetour(CollectiveOp request) {
    if (request.detour() != null) {
      request.detour().buffer().close();
    }
  }
}
