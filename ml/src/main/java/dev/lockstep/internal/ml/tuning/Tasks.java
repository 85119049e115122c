package dev.lockstep.internal.ml.tuning;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Steps on the driver that start in the order in which they were added, so that one may wait for an
 * earlier one.
 */
final class Tasks {
  private final List<FutureTask<?>> tasks = new ArrayList<>();

  Future<?> add(Runnable step) {
    FutureTask<?> task = new FutureTask<>(step, null);
    tasks.add(task);
    return task;
  }

  /**
   * Runs them all, and throws the first failure. The caller's thread starts the others, so that
   * their Spark jobs are in its job group.
   */
  void run(int parallelism) {
    ExecutorService threads =
        Executors.newFixedThreadPool(
            parallelism,
            new BasicThreadFactory.Builder().namingPattern("lockstep-grid").daemon(true).build());
    try {
      if (parallelism > 1) {
        tasks.forEach(threads::execute);
      }
      for (FutureTask<?> task : tasks) {
        if (parallelism == 1) {
          task.run();
        }
        await(task);
      }
    } finally {
      tasks.forEach(task -> task.cancel(true));
      threads.shutdown();
    }
  }

  /** Throws what the step threw. */
  static void await(Future<?> task) {
    try {
      task.get();
    } catch (ExecutionException e) {
      ExceptionUtils.rethrow(e.getCause() == null ? e : e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      ExceptionUtils.rethrow(e);
    }
  }
}
