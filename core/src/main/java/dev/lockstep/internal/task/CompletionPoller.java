package dev.lockstep.internal.task;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.util.Threads;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Turns a task's operations into futures. Its threads exist only while someone waits. Thread safe.
 */
public final class CompletionPoller {
  private static final long KEEP_ALIVE_MILLIS = 200;

  /** Users' actions get threads of their own, so one that blocks holds up no other future. */
  private static final Executor THREADS =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          KEEP_ALIVE_MILLIS,
          TimeUnit.MILLISECONDS,
          new SynchronousQueue<>(),
          body -> Threads.create("completion", body));

  private final RankContext session;

  /** A stream's operations end in order, so only its first needs polling. */
  @GuardedBy("this")
  private final Map<TrackedStream, Queue<Promise>> byLane = new HashMap<>();

  @GuardedBy("this")
  private boolean polling;

  private record Promise(
      TrackedStream.Point point, Wait deadline, CompletableFuture<Void> future) {}

  public CompletionPoller(RankContext session) {
    this.session = session;
  }

  public synchronized CompletableFuture<Void> after(TrackedStream.Point point, Object what) {
    Promise promise = new Promise(point, session.policy().start(what), new CompletableFuture<>());
    byLane
        .computeIfAbsent(
            point.lane(),
            lane -> new PriorityQueue<>(Comparator.comparingLong(each -> each.point.sequence())))
        .add(promise);
    if (!polling) {
      polling = true;
      THREADS.execute(this::poll);
    }
    return promise.future.whenCompleteAsync((result, failure) -> {}, THREADS);
  }

  private void poll() {
    for (List<Promise> firsts = firsts(); !firsts.isEmpty(); firsts = firsts()) {
      for (Promise promise : firsts) {
        try {
          if (session.waiter().isDone(promise.point)) {
            promise.future.complete(null);
          } else {
            session.failures().failOnError(promise.deadline::pause);
          }
        } catch (RuntimeException e) {
          // The task may have ended too, but the failure says more.
          Failure first = session.group().firstFailure();
          promise.future.completeExceptionally(first == null ? e : first.toPeerException());
        }
      }
    }
  }

  private synchronized List<Promise> firsts() {
    for (Queue<Promise> promises : byLane.values()) {
      while (!promises.isEmpty() && promises.element().future.isDone()) {
        promises.remove();
      }
    }
    byLane.values().removeIf(Queue::isEmpty);
    polling = !byLane.isEmpty();
    return byLane.values().stream().map(Queue::element).toList();
  }
}
