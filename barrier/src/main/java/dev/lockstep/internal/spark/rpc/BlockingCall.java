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

/**
 * Puts a blocking call of Spark's or Hadoop's under our deadline. Theirs can be a year, or none.
 */
public final class BlockingCall {
  private static final long POLL_MILLIS = 20;
  private static final String RPC = "Spark's RPC";

  private BlockingCall() {}

  /** Runs a call to Spark's RPC. */
  public static <V> V run(Callable<V> call, Wait wait) {
    return run(RPC, call, wait);
  }

  /**
   * Runs the call on a thread of its own, which is interrupted if the wait ends first.
   *
   * @param what precedes "failed" in an error
   */
  public static <V> V run(String what, Callable<V> call, Wait wait) {
    FutureTask<V> task = new FutureTask<>(call);
    Threads.start("call", task);
    try {
      return await(what, task, wait);
    } finally {
      task.cancel(true);
    }
  }

  static <V> V await(Future<V> answer, Wait wait) {
    return await(RPC, answer, wait);
  }

  private static <V> V await(String what, Future<V> answer, Wait wait) {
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
      throw new BackendException(what + " failed: " + e.getCause(), e);
    }
  }
}
