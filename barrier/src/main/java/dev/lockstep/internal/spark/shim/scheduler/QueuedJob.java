package dev.lockstep.internal.spark.shim.scheduler;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.io.Serializable;
import java.util.Properties;
import org.apache.spark.JobArtifactSet;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.JobListener;
import org.apache.spark.scheduler.JobSubmitted;
import org.jspecify.annotations.Nullable;
import scala.runtime.AbstractFunction2;

/**
 * A Spark job with no tasks, which stands for a run that waits for executors or GPUs. Spark cancels
 * a job group or a tag only in the jobs that it has, so a run without one would not hear of that.
 * Such a job can only end by being cancelled. Only the run's thread calls it.
 */
public final class QueuedJob implements JobListener, AutoCloseable {
  private static final int NONE = -1;

  private final SparkContext context;
  private final String name;
  private int id = NONE;
  private volatile @Nullable Exception cancelled;

  public QueuedJob(SparkContext context, String name) {
    this.context = context;
    this.name = name;
  }

  /** Returns a wait policy whose waits submit this job, and end when it is cancelled. */
  public WaitPolicy around(WaitPolicy policy) {
    return policy.and(this::submit).and(this::check);
  }

  public void check() {
    Exception reason = cancelled;
    if (reason != null && !context.isStopped()) {
      throw new LockstepException("The job was cancelled: " + reason.getMessage(), reason);
    }
  }

  @Override
  public void jobFailed(Exception reason) {
    cancelled = reason;
  }

  @Override
  public void taskSucceeded(int index, Object result) {
    // It has no tasks.
  }

  @Override
  public void close() {
    if (id != NONE && cancelled == null && !context.isStopped()) {
      context.cancelJob(id, "because Lockstep's wait is over. This is no failure.");
    }
  }

  private void submit() {
    boolean cancellable =
        context.getLocalProperty("spark.jobGroup.id") != null || !context.getJobTags().isEmpty();
    if (id != NONE || !cancellable || context.isStopped()) {
      return;
    }
    Properties properties = (Properties) context.getLocalProperties().clone();
    properties.setProperty(JobLabel.DESCRIPTION, name + ": queued");
    DAGScheduler scheduler = context.dagScheduler();
    id = scheduler.nextJobId().getAndIncrement();
    // SparkContext.submitJob would end a job of no partitions at once.
    scheduler
        .eventProcessLoop()
        .post(
            new JobSubmitted(
                id,
                context.emptyRDD(ScalaBridge.anyTag()),
                new NoTask(),
                new int[0],
                context.getCallSite(),
                this,
                JobArtifactSet.getActiveOrDefault(context),
                properties));
  }

  private static final class NoTask
      extends AbstractFunction2<TaskContext, scala.collection.Iterator<?>, Object>
      implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public Object apply(TaskContext task, scala.collection.Iterator<?> rows) {
      throw new IllegalStateException("A job of no partitions ran a task.");
    }
  }
}
