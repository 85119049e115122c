package dev.lockstep.internal.spark.attempt;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.spark.job.TaskListener;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorShim;
import dev.lockstep.internal.util.Units;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks a job's executors for a sign of life, again and again, and gives up on those that stay
 * silent. Spark takes minutes to give up on a frozen one, and a rank may have no peer that would
 * notice. Not thread safe.
 */
public final class LivenessProbe {
  private static final Logger LOG = LoggerFactory.getLogger(LivenessProbe.class);

  /** However short the timeout, a shorter silence may be a garbage collection. */
  private static final Duration SHORTEST_FREEZE = Duration.ofSeconds(3);

  private static final Duration NOTICE = Duration.ofSeconds(10);

  private final ClusterView cluster;
  private final Duration timeout;
  private final Map<String, Question> questions = new LinkedHashMap<>();
  private final Set<String> noticed = new HashSet<>();

  private record Question(CompletableFuture<Object> answer, long silentSince) {
    boolean isAnswered() {
      return answer.isDone() && !answer.isCompletedExceptionally();
    }
  }

  public LivenessProbe(ClusterView cluster) {
    this.cluster = cluster;
    this.timeout = cluster.options().get(Setting.TIMEOUT);
  }

  /** Returns by executor what an error calls it, for those that have a slot or run a task. */
  public static Map<String, String> names(List<RankSlot> slots, Set<TaskListener.Task> running) {
    Map<String, String> names = new TreeMap<>();
    slots.forEach(slot -> names.put(slot.executor(), slot.host()));
    running.forEach(task -> names.put(task.executor(), task.host()));
    names.replaceAll("Executor %s (host %s)"::formatted);
    return names;
  }

  /**
   * Throws if an executor has been silent for the timeout.
   *
   * @param names by executor, what an error calls it
   */
  public void check(Map<String, String> names) {
    poll(names.keySet());
    if (!silentFor(atLeastAFreeze(timeout)).isEmpty()) {
      throw explain(
          new Failure(
              Failure.Kind.TIMEOUT,
              "The driver timed out after %s waiting for an executor (%s)."
                  .formatted(Units.duration(timeout), Setting.TIMEOUT)),
          names);
    }
    for (String silent : silentFor(NOTICE)) {
      if (noticed.add(silent)) {
        LOG.warn(
            "{} has not answered the driver for {}. The job fails after {} ({}).",
            names.get(silent),
            Units.duration(NOTICE),
            Units.duration(timeout),
            Setting.TIMEOUT);
      }
    }
  }

  /** Adds the silent executors to a timeout's message, and has Spark replace them. */
  LockstepException explain(Failure timedOut, Map<String, String> names) {
    poll(names.keySet());
    long deadline = System.nanoTime() + SHORTEST_FREEZE.toNanos();
    while (!silentFor(Duration.ZERO).isEmpty()
        && silentFor(SHORTEST_FREEZE).isEmpty()
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    StringBuilder message = new StringBuilder(timedOut.message());
    for (String frozen : silentFor(atLeastAFreeze(timeout.dividedBy(2)))) {
      cluster.replace(frozen);
      message.append(
          " %s does not answer the driver: it is frozen, or cut off. Spark was asked to replace that executor."
              .formatted(names.get(frozen)));
    }
    return new Failure(timedOut.kind(), message.toString(), timedOut.cause()).toException();
  }

  /** Asks those that owe no answer. A question that Spark has given up on counts as unanswered. */
  private void poll(Set<String> executors) {
    questions.keySet().retainAll(executors);
    for (String executor : executors) {
      Question last = questions.get(executor);
      if (last == null || last.answer.isDone()) {
        long since = last == null || last.isAnswered() ? System.nanoTime() : last.silentSince;
        ExecutorShim.ping(cluster.context(), executor)
            .ifPresentOrElse(
                answer -> questions.put(executor, new Question(answer, since)),
                () -> questions.remove(executor));
      }
    }
  }

  private List<String> silentFor(Duration time) {
    long now = System.nanoTime();
    return questions.entrySet().stream()
        .filter(
            asked ->
                !asked.getValue().isAnswered()
                    && now - asked.getValue().silentSince >= time.toNanos())
        .map(Map.Entry::getKey)
        .toList();
  }

  private static Duration atLeastAFreeze(Duration silence) {
    return Collections.max(List.of(silence, SHORTEST_FREEZE));
  }
}
