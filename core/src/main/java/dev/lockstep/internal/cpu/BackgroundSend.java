package dev.lockstep.internal.cpu;

import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.util.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * One long send on a second thread. Copying into the kernel costs as much as receiving and
 * reducing, so the two side by side take half the time. Only the stream's operations call it.
 */
final class BackgroundSend {
  private static final long KEEP_ALIVE_MILLIS = 200;

  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          0,
          1,
          KEEP_ALIVE_MILLIS,
          TimeUnit.MILLISECONDS,
          new LinkedBlockingQueue<>(),
          body -> Threads.create("cpu-send", body));
  private CompletableFuture<Void> current = CompletableFuture.completedFuture(null);
  private volatile boolean cancelled;

  /** The send must wait only under the wait policy that it is given. */
  void start(WaitPolicy policy, Consumer<WaitPolicy> send) {
    WaitPolicy cancellable =
        policy.and(
            () -> {
              if (cancelled) {
                throw new BackendException("the send was given up.");
              }
            });
    current = CompletableFuture.runAsync(() -> send.accept(cancellable), thread);
  }

  /** Throws if the send has failed. */
  void check() {
    if (current.isDone()) {
      finish();
    }
  }

  /** Waits for the send, and throws if it failed. The send's own deadline bounds this wait. */
  void finish() {
    try {
      current.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException failure ? failure : e;
    }
  }

  /** Cancels the send, and returns once the thread no longer reads its memory. */
  void cancel() {
    cancelled = true;
    current.exceptionally(superseded -> null).join();
  }
}
