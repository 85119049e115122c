package dev.lockstep.internal.spark.job;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.RunningTasks;
import dev.lockstep.internal.spark.rpc.DriverEndpoint;
import dev.lockstep.internal.spark.shim.Interrupts;
import java.io.NotSerializableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BinaryOperator;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkJobInfo;
import org.apache.spark.SparkStageInfo;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.JavaSparkStatusTracker;
import org.apache.spark.rdd.RDD;

/** Runs one barrier stage from the driver, watches it, and finds the cause if it fails. */
final class StageMonitor<R> {
  private static final long POLL_MILLIS = 500;

  /** How Spark's text says that an executor, or the shuffle output on one, is gone. */
  private static final Pattern LOSS = Pattern.compile("(ExecutorLostFailure|FetchFailed).*");

  private final ClusterView cluster;
  private final SparkContext context;
  private final RDD<R> stage;
  private final List<RankSlot> slots;
  private final DriverEndpoint.Inbox inbox;
  private final IntConsumer returned;
  private final Runnable check;
  private final LivenessProbe probe;

  /** By executor, the rank that was last seen there, which need not be that of its slot. */
  private Map<String, String> names;

  /**
   * {@code returned} hears of each rank that has, and {@code check} throws if the job is to end.
   */
  StageMonitor(
      ClusterView cluster,
      RDD<R> stage,
      List<RankSlot> slots,
      IntConsumer returned,
      DriverEndpoint.Inbox inbox,
      Runnable check) {
    this.cluster = cluster;
    this.context = stage.context();
    this.stage = stage;
    this.slots = slots;
    this.returned = returned;
    this.inbox = inbox;
    this.check = check;
    this.probe = new LivenessProbe(cluster);
    this.names = LivenessProbe.names(slots, Set.of());
  }

  /** Returns nothing if the ranks could not have their slots. */
  List<R> collect() {
    JavaFutureAction<List<R>> job = null;
    try {
      job = stage.toJavaRDD().collectAsync();
      return Collections.unmodifiableList(new ArrayList<>(await(job)));
    } catch (ExecutionException e) {
      throw explain(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      throw Interrupts.cancelled(e);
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
      if (job != null && !job.isDone() && !context.isStopped()) {
        job.cancel(true);
      }
    }
  }

  private List<R> await(JavaFutureAction<List<R>> job)
      throws ExecutionException, InterruptedException {
    SlotWait slotWait =
        new SlotWait(cluster, slots.size() + " task slots to be free at the same time");
    while (true) {
      try {
        return job.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException stillRunning) {
        cluster.queuePolicy().check().run();
        check.run();
        OptionalInt id = stageId(job);
        if (id.isPresent() && cluster.started().contains(id.getAsInt())) {
          checkRanks(id.getAsInt());
        } else {
          names = LivenessProbe.names(slots, cluster.runningTasks(job.jobIds()));
          probe.check(names);
        }
        // Spark lists no job while it has too few slots for it, and would try for ten minutes.
        boolean waits = id.isEmpty() || lacksSlots(id.getAsInt());
        if (waits && !cluster.stillHas(slots)) {
          return List.of();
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
    for (RunningTasks.Task task : cluster.started().tasksOf(id)) {
      running.merge(
          task.executor(),
          RankSpec.who(task.partition(), task.executor(), task.host()),
          BinaryOperator.minBy(Comparator.<String>naturalOrder()));
    }
    names = running.isEmpty() ? names : running;
    Optional<Failure> reported = inbox.failure();
    if (reported.isPresent()) {
      throw explain(reported.get());
    }
    probe.check(running);
    cluster.started().succeededIn(id).forEach(returned::accept);
  }

  /** Returns the barrier stage, which is the job's last. */
  private OptionalInt stageId(JavaFutureAction<?> job) {
    SparkJobInfo info = job.jobIds().isEmpty() ? null : tracker().getJobInfo(job.jobIds().get(0));
    return info == null ? OptionalInt.empty() : Arrays.stream(info.stageIds()).max();
  }

  private JavaSparkStatusTracker tracker() {
    return JavaSparkContext.fromSparkContext(context).statusTracker();
  }

  /** Returns whether the stage is submitted but not running. */
  private boolean lacksSlots(int id) {
    SparkStageInfo last = tracker().getStageInfo(id);
    return last != null
        && last.submissionTime() > 0
        && !cluster.started().contains(id)
        && last.numActiveTasks() + last.numCompletedTasks() + last.numFailedTasks() == 0;
  }

  private LockstepException explain(Throwable sparks) {
    Optional<Failure> reported = inbox.failure();
    if (reported.isPresent()) {
      return explain(reported.get());
    }
    String text = String.valueOf(sparks.getMessage());
    // Only the first lines are Spark's own. A user's exception may quote anything.
    Matcher loss = LOSS.matcher(text.lines().limit(2).collect(Collectors.joining("\n")));
    return loss.find()
        ? new RankLostException(
            "An executor of the job was lost: %s."
                .formatted(loss.group().replaceFirst("\\W*$", "")),
            sparks)
        : new LockstepException("The job failed: " + text, sparks);
  }

  private LockstepException explain(Failure failure) {
    return failure.kind() == Failure.Kind.TIMEOUT
        ? probe.explain(failure, names)
        : failure.toException();
  }
}
