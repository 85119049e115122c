package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.Device;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.internal.ml.score.BatchFunction;
import dev.lockstep.internal.ml.score.BatchScorer;
import java.util.Optional;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** Makes scorers that use the running task's GPU. */
public final class TaskScorers {
  private TaskScorers() {}

  /** Returns one that is closed when the task ends, since a limit may leave rows unread. */
  public static BatchScorer<?> of(BatchFunction<?> function) {
    return new BatchScorer<>(function, scorer -> gpuOfTask(scorer::close));
  }

  /**
   * Returns nothing in a barrier task, whose GPU may have a collective pending, behind which a
   * first product could wait.
   *
   * @param close frees what the caller has on the device, when the task ends
   */
  public static Optional<Device> gpuOfTask(Runnable close) {
    TaskContext task = TaskContext.get();
    if (task == null || task instanceof BarrierTaskContext) {
      return Optional.empty();
    }
    Device device = Lockstep.device();
    // Spark calls the later listener first, so the device is still open.
    task.addTaskCompletionListener((TaskCompletionListener) completed -> close.run());
    return device.backend().equals("cpu") ? Optional.empty() : Optional.of(device);
  }
}
