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
    return new BatchScorer<>(function, TaskScorers::gpuOfTask);
  }

  /**
   * A barrier task's GPU may have a collective pending, behind which a first product could wait.
   */
  private static Optional<Device> gpuOfTask(BatchScorer<?> scorer) {
    TaskContext task = TaskContext.get();
    if (task == null || task instanceof BarrierTaskContext) {
      return Optional.empty();
    }
    Device device = Lockstep.device();
    // Spark calls the later listener first, so the device is still open.
    task.addTaskCompletionListener((TaskCompletionListener) completed -> scorer.close());
    return device.backend().equals("cpu") ? Optional.empty() : Optional.of(device);
  }
}
