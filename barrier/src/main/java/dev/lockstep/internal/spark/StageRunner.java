package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import java.io.NotSerializableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkJobInfo;
import org.apache.spark.SparkStageInfo;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.JavaSparkStatusTracker;
import org.apache.spark.rdd.RDD;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one barrier stage from the driver, and bounds the time that it waits for task slots. */
final class StageRunner {
  private static final Logger LOG = LoggerFactory.getLogger(StageRunner.class);
  private static final long POLL_MILLIS = 500;
  private static final int POLLS_PER_NOTICE = 20;

  /** A failed barrier stage leaves the driver only the text of a task's stack trace. */
  private static final Pattern TASK_ERROR =
      Pattern.compile("dev\\.lockstep\\.(\\w+Exception): (.*?)(?:\\R\\tat |\\z)", Pattern.DOTALL);

  private StageRunner() {}

  static <R> List<R> collect(RDD<R> stage, StartedStages started, Watch queue) {
    JavaFutureAction<List<R>> job = null;
    try {
      job = stage.toJavaRDD().collectAsync();
      return Collections.unmodifiableList(new ArrayList<>(await(job, stage, started, queue)));
    } catch (ExecutionException e) {
      throw explain(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LockstepException(
          "The driver's thread was interrupted, so the job was cancelled.", e);
    } catch (CancellationException e) {
      throw new LockstepException("The job was cancelled.", e);
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception undeclared) {
      throw new LockstepException(
          "Spark refused the job: %s%s"
              .formatted(
                  undeclared.getMessage(),
                  undeclared.getCause() instanceof NotSerializableException cause
                      ? ". Make this serialisable, or create it inside the function: "
                          + cause.getMessage()
                      : ""),
          undeclared);
    } finally {
      if (job != null && !job.isDone() && !stage.context().isStopped()) {
        job.cancel(true);
      }
    }
  }

  private static <R> List<R> await(
      JavaFutureAction<List<R>> job, RDD<R> stage, StartedStages started, Watch queue)
      throws ExecutionException, InterruptedException {
    Wait slots = null;
    for (int polls = 1; ; polls++) {
      try {
        return job.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException stillRunning) {
        queue.check().run();
        if (!lacksSlots(job, stage.context(), started)) {
          slots = null;
          continue;
        }
        String what = stage.getNumPartitions() + " task slots to be free at the same time";
        slots = slots == null ? queue.start(what) : slots;
        slots.check();
        if (polls % POLLS_PER_NOTICE == 0) {
          LOG.warn(
              "Waiting for {}. A steady stream of other jobs can keep a barrier stage out.", what);
        }
      }
    }
  }

  /** Returns whether the barrier stage, which is the job's last, is submitted but not running. */
  private static boolean lacksSlots(
      JavaFutureAction<?> job, SparkContext context, StartedStages started) {
    JavaSparkStatusTracker tracker = JavaSparkContext.fromSparkContext(context).statusTracker();
    SparkJobInfo info = job.jobIds().isEmpty() ? null : tracker.getJobInfo(job.jobIds().get(0));
    SparkStageInfo stage =
        info == null ? null : tracker.getStageInfo(Arrays.stream(info.stageIds()).max().orElse(-1));
    return stage != null
        && stage.submissionTime() > 0
        && !started.contains(stage.stageId())
        && stage.numActiveTasks() + stage.numCompletedTasks() + stage.numFailedTasks() == 0;
  }

  private static LockstepException explain(Throwable failure) {
    Matcher error = TASK_ERROR.matcher(String.valueOf(failure.getMessage()));
    if (!error.find()) {
      return new LockstepException("The job failed: " + failure.getMessage(), failure);
    }
    if (error.group(1).equals(LockstepTimeoutException.class.getSimpleName())) {
      return new LockstepTimeoutException(error.group(2), failure);
    }
    return new LockstepException(error.group(2), failure);
  }
}
