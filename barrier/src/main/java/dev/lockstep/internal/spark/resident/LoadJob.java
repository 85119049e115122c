package dev.lockstep.internal.spark.resident;

import static java.util.Objects.requireNonNull;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.spark.attempt.LivenessProbe;
import dev.lockstep.internal.spark.attempt.SlotWait;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.job.StagePlanner;
import dev.lockstep.internal.spark.job.TaskListener;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.Interrupts;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.FutureAction;
import org.apache.spark.rdd.RDD;

/**
 * One round of loading, on the driver: ordinary jobs over the partitions that are missing.
 *
 * <p>A first round submits them all. Spark may then send many to an idle executor, where they end
 * at once and unloaded. So a later round keeps no more tasks in flight than their executors can
 * run.
 */
final class LoadJob<T, S extends Serializable> {
  private static final long POLL_MILLIS = 50;
  private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final JobContext job;
  private final ClusterView cluster;
  private final RDD<T> rows;
  private final LoadTask.Round round;
  private final LoadTask<T, S> task;
  private final Map<Integer, Integer> failures;
  private final List<RankSlot> slots;
  private final LivenessProbe probe;
  private final SlotWait slotWait;
  private final BlockingQueue<byte[]> results = new LinkedBlockingQueue<>();
  private final List<FutureAction<?>> jobs = new ArrayList<>();
  private final Map<String, Backlog> byExecutor = new LinkedHashMap<>();
  private int inFlight;

  /** An executor's partitions that have yet to be submitted, and how many may be now. */
  private static final class Backlog {
    final Deque<Integer> partitions = new ArrayDeque<>();
    int room;

    Backlog(int room) {
      this.room = room;
    }
  }

  /** It counts in {@code failures}, by partition, the loaders that failed and were not retried. */
  LoadJob(
      JobContext job,
      RDD<T> input,
      LoadTask.Round round,
      PartitionLoader<T, S> loader,
      Map<Integer, Integer> failures) {
    this.job = job;
    this.cluster = job.cluster();
    this.failures = failures;
    this.rows = StagePlanner.preferring(input, round.byPartition());
    this.round = round;
    this.task = new LoadTask<>(round, loader);
    this.slots = round.byPartition().stream().distinct().toList();
    this.probe = new LivenessProbe(cluster);
    this.slotWait = new SlotWait(cluster, "a task slot to load the data");
  }

  /**
   * Gives {@code accepted} the copies of the attempts that Spark accepted, also if a job fails.
   *
   * @param check throws if the load is to end
   */
  void run(
      List<Integer> partitions,
      boolean paced,
      Runnable check,
      Consumer<PartitionStatus<S>> accepted) {
    Map<String, Integer> capacity = job.planner().prepareToLoad(rows);
    for (int partition : partitions) {
      byExecutor
          .computeIfAbsent(
              executorOf(partition),
              executor ->
                  new Backlog(paced ? capacity.getOrDefault(executor, 1) : Integer.MAX_VALUE))
          .partitions
          .add(partition);
    }
    try {
      long checked = System.nanoTime();
      for (submit(); inFlight > 0; submit()) {
        byte[] result = results.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
        for (; result != null; result = results.poll()) {
          read(result).ifPresent(accepted);
        }
        if (inFlight > 0 && System.nanoTime() - checked >= CHECK_NANOS) {
          check.run();
          checkJobs();
          checked = System.nanoTime();
        }
      }
    } catch (InterruptedException e) {
      throw Interrupts.cancelled(e);
    } finally {
      if (inFlight > 0 && !rows.context().isStopped()) {
        jobs.forEach(FutureAction::cancel);
      }
    }
  }

  private void submit() {
    List<Integer> batch = new ArrayList<>();
    for (Backlog backlog : byExecutor.values()) {
      for (; backlog.room > 0 && !backlog.partitions.isEmpty(); backlog.room--) {
        batch.add(backlog.partitions.remove());
      }
    }
    if (batch.isEmpty()) {
      return;
    }
    Collections.sort(batch);
    jobs.add(ContextShim.submitJob(rows, task, batch, results::add));
    inFlight += batch.size();
  }

  @SuppressWarnings("unchecked") // The task made it with this round's loader.
  private Optional<PartitionStatus<S>> read(byte[] result) {
    LoadTask.Outcome outcome = JavaSerde.read(result);
    if (outcome instanceof LoadTask.Failed failed) {
      throw Failure.decode(failed.failure()).toException();
    }
    inFlight--;
    slotWait.reset();
    Backlog backlog = requireNonNull(byExecutor.get(executorOf(outcome.partition())));
    backlog.room++;
    if (!(outcome instanceof LoadTask.Misplaced misplaced)) {
      return Optional.of((PartitionStatus<S>) outcome);
    }
    backlog.partitions.clear(); // The executor is busy, so the others would miss it too.
    // Spark can bar a task from its executor after a failure, so the next round makes the retry.
    int most = cluster.settings().maxFailures();
    if (misplaced.afterFailure() && failures.merge(outcome.partition(), 1, Integer::sum) >= most) {
      throw new LockstepException(
          "Loading partition %d failed %d times (spark.task.maxFailures). The driver's log has the causes."
              .formatted(outcome.partition(), most));
    }
    return Optional.empty();
  }

  private void checkJobs() {
    Optional<Throwable> failure =
        jobs.stream()
            .filter(action -> action.isCompleted() && action.value().get().isFailure())
            .<Throwable>map(action -> action.value().get().failed().get())
            .findFirst();
    // A loss explains a failure, so it comes first.
    cluster.checkRunning();
    cluster.checkStillHas(slots);
    if (failure.isPresent()) {
      throw new LockstepException(
          "Loading failed: " + failure.get().getMessage(),
          Objects.requireNonNullElse(failure.get().getCause(), failure.get()));
    }
    jobs.removeIf(action -> action.isCompleted() && action.value().get().isSuccess());
    Set<TaskListener.Task> running =
        job.runningTasks(
            jobs.stream().flatMap(action -> ContextShim.jobIds(action).stream()).toList());
    probe.check(LivenessProbe.names(slots, running));
    if (running.isEmpty()) {
      slotWait.check();
    } else {
      slotWait.reset();
    }
  }

  private String executorOf(int partition) {
    return round.byPartition().get(partition).executor();
  }
}
