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
 * The poller behind {@code Work.completion()}: it completes a future when an operation has left its
 * stream. Its threads exist only while a future is pending. Thread safe.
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

  private final RankContext context;

  /** A stream's operations end in order, so only its first needs polling. */
  @GuardedBy("this")
  private final Map<TrackedStream, Queue<PendingFuture>> byStream = new HashMap<>();

  @GuardedBy("this")
  private boolean polling;

  private record PendingFuture(
      TrackedStream.Point point, Wait deadline, CompletableFuture<Void> future) {}

  public CompletionPoller(RankContext context) {
    this.context = context;
  }

  /**
   * Returns a future that completes when the stream has passed the point, or fails as a wait would.
   */
  public synchronized CompletableFuture<Void> after(TrackedStream.Point point, Object what) {
    PendingFuture pending =
        new PendingFuture(point, context.policy().start(what), new CompletableFuture<>());
    byStream
        .computeIfAbsent(
            point.stream(),
            stream -> new PriorityQueue<>(Comparator.comparingLong(each -> each.point.sequence())))
        .add(pending);
    if (!polling) {
      polling = true;
      THREADS.execute(this::poll);
    }
    return pending.future.whenCompleteAsync((result, failure) -> {}, THREADS);
  }

  private void poll() {
    for (List<PendingFuture> firsts = firsts(); !firsts.isEmpty(); firsts = firsts()) {
      for (PendingFuture pending : firsts) {
        try {
          if (context.waiter().isDone(pending.point)) {
            pending.future.complete(null);
          } else {
            context.failures().failOnError(pending.deadline::pause);
          }
        } catch (RuntimeException e) {
          // The task may have ended too, but the first failure tells the user more than that.
          Failure first = context.cachedComm().firstFailure();
          pending.future.completeExceptionally(first == null ? e : first.toPeerException());
        }
      }
    }
  }

  private synchronized List<PendingFuture> firsts() {
    for (Queue<PendingFuture> futures : byStream.values()) {
      while (!futures.isEmpty() && futures.element().future.isDone()) {
        futures.remove();
      }
    }
    byStream.values().removeIf(Queue::isEmpty);
    polling = !byStream.isEmpty();
    return byStream.values().stream().map(Queue::element).toList();
  }
}
