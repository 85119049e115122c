package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.util.Threads;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Puts one of Spark's blocking calls under our deadline. Theirs run from two minutes to a year. */
public final class BlockingCall {
  private static final long POLL_MILLIS = 20;

  private BlockingCall() {}

  /** Runs the call on a thread of its own, which is interrupted if the wait ends first. */
  public static <V> V run(Callable<V> call, Wait wait) {
    FutureTask<V> task = new FutureTask<>(call);
    Threads.start("rendezvous", task);
    try {
      return await(task, wait);
    } finally {
      task.cancel(true);
    }
  }

  static <V> V await(Future<V> answer, Wait wait) {
    try {
      while (true) {
        try {
          return answer.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException stillRunning) {
          wait.check();
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
          wait.check();
        }
      }
    } catch (ExecutionException e) {
      wait.check();
      throw new BackendException("Spark's RPC failed: " + e.getCause(), e);
    }
  }
}
