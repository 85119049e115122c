package dev.lockstep.internal.rank;

import dev.lockstep.internal.Threads;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Turns a task's operations into futures. Its threads exist only while someone waits. */
final class Completions {
  private static final long KEEP_ALIVE_MILLIS = 200;

  /** Users' actions run here, so one that blocks holds up no other future. */
  private static final Executor ACTIONS = pool(Integer.MAX_VALUE, new SynchronousQueue<>());

  private final Session session;

  /** One waiter is enough for a stream, whose operations end in order. */
  private final Map<Lane, Executor> waiters = Collections.synchronizedMap(new WeakHashMap<>());

  Completions(Session session) {
    this.session = session;
  }

  CompletableFuture<Void> after(Lane.Point point, Object what) {
    Executor waiter =
        waiters.computeIfAbsent(point.lane(), lane -> pool(1, new LinkedBlockingQueue<>()));
    return CompletableFuture.runAsync(() -> await(point, what), waiter)
        .whenCompleteAsync((result, failure) -> {}, ACTIONS);
  }

  private void await(Lane.Point point, Object what) {
    try {
      session.await(point, what);
    } catch (IllegalStateException taskEnded) {
      // A task that ends well has waited for everything.
      session.group().check();
    }
  }

  private static Executor pool(int threads, BlockingQueue<Runnable> queue) {
    return new ThreadPoolExecutor(
        0,
        threads,
        KEEP_ALIVE_MILLIS,
        TimeUnit.MILLISECONDS,
        queue,
        body -> Threads.create("completion", body));
  }
}
