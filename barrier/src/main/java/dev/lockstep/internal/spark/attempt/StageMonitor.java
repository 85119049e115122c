package dev.lockstep.internal.spark.attempt;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.job.TaskListener;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.rpc.AttemptReports;
import dev.lockstep.internal.spark.shim.Interrupts;
import java.io.NotSerializableException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BinaryOperator;
import java.util.function.IntConsumer;
import org.apache.spark.SparkStageInfo;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.rdd.RDD;

/** Runs one barrier stage from the driver, watches it, and finds the cause if it fails. */
final class StageMonitor<R> {
  private static final long POLL_MILLIS = 500;

  private final JobContext job;
  private final TaskListener tasks;
  private final RDD<R> stage;
  private final List<RankSlot> slots;
  private final IntConsumer returned;
  private final AttemptReports reports;
  private final Runnable check;
  private final LivenessProbe probe;

  /** By executor, the rank that was last seen there, which need not be that of its slot. */
  private Map<String, String> names;

  /**
   * {@code returned} hears of each rank that has, and {@code check} throws if the job is to end.
   */
  StageMonitor(
      JobContext job,
      RDD<R> stage,
      List<RankSlot> slots,
      IntConsumer returned,
      AttemptReports reports,
      Runnable check) {
    this.job = job;
    this.tasks = job.services().tasks();
    this.stage = stage;
    this.slots = slots;
    this.returned = returned;
    this.reports = reports;
    this.check = check;
    this.probe = new LivenessProbe(job.cluster());
    this.names = LivenessProbe.names(slots, Set.of());
  }

  /** Returns the tasks' results, by rank. */
  AttemptResult<List<R>> collect() {
    JavaFutureAction<List<R>> action = submit();
    try {
      return await(action);
    } catch (ExecutionException e) {
      throw explain(Objects.requireNonNullElse(e.getCause(), e), action.jobIds());
    } catch (InterruptedException e) {
      throw Interrupts.cancelled(e);
    } catch (CancellationException e) {
      throw new LockstepException("The job was cancelled.", e);
    } finally {
      if (!action.isDone() && !job.spark().isStopped()) {
        action.cancel(true);
      }
    }
  }

  private JavaFutureAction<List<R>> submit() {
    try {
      return stage.toJavaRDD().collectAsync();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception undeclared) {
      Interrupts.check(undeclared);
      throw new LockstepException(
          "Spark refused the job: %s%s"
              .formatted(
                  undeclared.getMessage(),
                  undeclared.getCause() instanceof NotSerializableException cause
                      ? ". Make this serialisable, or create it inside the function: "
                          + cause.getMessage()
                      : ""),
          undeclared);
    }
  }

  private AttemptResult<List<R>> await(JavaFutureAction<List<R>> action)
      throws ExecutionException, InterruptedException {
    SlotWait slotWait =
        new SlotWait(job.cluster(), slots.size() + " task slots to be free at the same time");
    while (true) {
      try {
        List<R> results = action.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
        // Tasks that find themselves misplaced return nothing, since a failure would count against
        // their executors.
        return results.isEmpty()
            ? new AttemptResult.Misplaced<>()
            : new AttemptResult.Done<>(results);
      } catch (TimeoutException stillRunning) {
        job.cluster().checkRunning();
        check.run();
        // The barrier stage is the job's last.
        Optional<Integer> id = job.stagesOf(action.jobIds().get(0)).stream().max(Integer::compare);
        if (id.isPresent() && tasks.hasStarted(id.get())) {
          checkRanks(id.get());
        } else {
          names = LivenessProbe.names(slots, job.runningTasks(action.jobIds()));
          probe.check(names);
        }
        // Spark lists no job while it has too few slots for it, and would try for ten minutes.
        boolean waits = id.isEmpty() || lacksSlots(id.get());
        if (waits && !job.cluster().stillHas(slots)) {
          return new AttemptResult.Misplaced<>();
        }
        if (id.isPresent() && waits) {
          slotWait.check();
        } else {
          slotWait.reset();
        }
      }
    }
  }

  /** The stage may never end by itself: its tasks can be frozen, or have caught the failure. */
  private void checkRanks(int id) {
    Map<String, String> running = new TreeMap<>();
    for (TaskListener.Task task : tasks.running(id)) {
      running.merge(
          task.executor(),
          RankSpec.who(task.partition(), task.executor(), task.host()),
          BinaryOperator.minBy(Comparator.<String>naturalOrder()));
    }
    names = running.isEmpty() ? names : running;
    Optional<Failure> reported = reports.failure();
    if (reported.isPresent()) {
      throw explain(reported.get());
    }
    probe.check(running);
    tasks.succeeded(id).forEach(returned::accept);
  }

  /** Returns whether the stage is submitted but not running. */
  private boolean lacksSlots(int id) {
    SparkStageInfo last = job.statusTracker().getStageInfo(id);
    return last != null
        && last.submissionTime() > 0
        && !tasks.hasStarted(id)
        && last.numActiveTasks() + last.numCompletedTasks() + last.numFailedTasks() == 0;
  }

  private LockstepException explain(Throwable sparks, List<Integer> jobIds) {
    Optional<Failure> reported = reports.failure();
    if (reported.isPresent()) {
      return explain(reported.get());
    }
    String text = String.valueOf(sparks.getMessage());
    // Spark may have got over a loss, so only one that it gives as the job's reason counts.
    return tasks.lossesUntil(jobIds.get(0)).stream()
        .filter(text::contains)
        .findFirst()
        .<LockstepException>map(
            loss ->
                new RankLostException(
                    "An executor of the job was lost: %s."
                        .formatted(loss.replaceFirst("\\W*$", "")),
                    sparks))
        .orElseGet(() -> new LockstepException("The job failed: " + text, sparks));
  }

  private LockstepException explain(Failure failure) {
    return failure.kind() == Failure.Kind.TIMEOUT
        ? probe.explain(failure, names)
        : failure.toException();
  }
}
