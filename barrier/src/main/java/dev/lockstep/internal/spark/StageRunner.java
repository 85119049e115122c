package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.Failure;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Units;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.rank.RankSpec;
import java.io.NotSerializableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one barrier stage from the driver, watches it, and finds the cause if it fails. */
final class StageRunner<R> {
  private static final Logger LOG = LoggerFactory.getLogger(StageRunner.class);
  private static final long POLL_MILLIS = 500;
  private static final int POLLS_PER_NOTICE = 20;

  /** However short the timeout, a shorter silence may be a garbage collection. */
  private static final Duration SHORTEST_FREEZE = Duration.ofSeconds(3);

  /** How Spark's text says that an executor, or the shuffle output on one, is gone. */
  private static final Pattern LOSS = Pattern.compile("(ExecutorLostFailure|FetchFailed).*");

  private final Cluster cluster;
  private final SparkContext context;
  private final RDD<R> stage;
  private final List<Seat> seats;
  private final RunDesk.Inbox inbox;
  private final Duration timeout;
  private final Pulses pulses;

  /** Where the ranks were last seen, which need not be their seats. */
  private Set<StartedStages.Task> ranks = Set.of();

  StageRunner(Cluster cluster, RDD<R> stage, List<Seat> seats, RunDesk.Inbox inbox) {
    this.cluster = cluster;
    this.context = stage.context();
    this.stage = stage;
    this.seats = seats;
    this.inbox = inbox;
    this.timeout = cluster.options().get(Setting.TIMEOUT);
    this.pulses = new Pulses(context);
  }

  /** Returns nothing if the ranks could not have their seats. */
  List<R> collect() {
    JavaFutureAction<List<R>> job = null;
    try {
      job = stage.toJavaRDD().collectAsync();
      return Collections.unmodifiableList(new ArrayList<>(await(job)));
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
      if (job != null && !job.isDone() && !context.isStopped()) {
        job.cancel(true);
      }
    }
  }

  private List<R> await(JavaFutureAction<List<R>> job)
      throws ExecutionException, InterruptedException {
    Watch queue = cluster.queueWatch();
    Wait slots = null;
    for (int polls = 1; ; polls++) {
      try {
        return job.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException stillRunning) {
        queue.check().run();
        OptionalInt id = stageId(job);
        checkRanks(id.isPresent() ? cluster.started().tasksOf(id.getAsInt()) : Set.of());
        // Spark lists no job while it has too few slots for it, and would try for ten minutes.
        boolean waits = id.isEmpty() || lacksSlots(id.getAsInt());
        if (waits && !cluster.stillHas(seats)) {
          return List.of();
        }
        if (id.isEmpty() || !waits) {
          slots = null;
          continue;
        }
        String what = seats.size() + " task slots to be free at the same time";
        slots = slots == null ? queue.start(what) : slots;
        slots.check();
        if (polls % POLLS_PER_NOTICE == 0) {
          LOG.warn(
              "Waiting for {}. A steady stream of other jobs can keep a barrier stage out.", what);
        }
      }
    }
  }

  /** The stage may never end by itself: its tasks can be frozen, or have caught the failure. */
  private void checkRanks(Set<StartedStages.Task> running) {
    ranks = running.isEmpty() ? ranks : running;
    Optional<Failure> reported = inbox.failure();
    if (reported.isPresent()) {
      throw explain(reported.get());
    }
    pulses.poll(running);
    if (!pulses.silentFor(atLeastAFreeze(timeout)).isEmpty()) {
      throw explain(
          new Failure(
              Failure.Kind.TIMEOUT,
              "The driver timed out after %s waiting for an executor (%s)."
                  .formatted(Units.duration(timeout), Setting.TIMEOUT)));
    }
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
    if (failure.kind() != Failure.Kind.TIMEOUT) {
      return failure.toException();
    }
    pulses.settle(ranks, SHORTEST_FREEZE);
    StringBuilder message = new StringBuilder(failure.message());
    for (StartedStages.Task frozen : pulses.silentFor(atLeastAFreeze(timeout.dividedBy(2)))) {
      cluster.replace(frozen.executor());
      message.append(
          " %s does not answer the driver: it is frozen, or cut off. Spark was asked to replace that executor."
              .formatted(RankSpec.who(frozen.partition(), frozen.executor(), frozen.host())));
    }
    return new Failure(failure.kind(), message.toString(), failure.cause()).toException();
  }

  private static Duration atLeastAFreeze(Duration silence) {
    return Collections.max(List.of(silence, SHORTEST_FREEZE));
  }
}
