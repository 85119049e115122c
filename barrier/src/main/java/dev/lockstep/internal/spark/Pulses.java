package dev.lockstep.internal.spark;

import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.storage.BlockManagerMessages;
import org.apache.spark.storage.RDDBlockId;

/**
 * Asks a stage's executors for a sign of life, again and again. Spark takes minutes to give up on a
 * frozen one, and a rank may have no peer that would notice. Not thread safe.
 */
final class Pulses {
  private final SparkContext context;
  private final Map<StartedStages.Task, Question> questions = new LinkedHashMap<>();

  private record Question(scala.concurrent.Future<?> answer, long silentSince) {
    boolean isAnswered() {
      return answer.isCompleted() && answer.value().get().isSuccess();
    }
  }

  Pulses(SparkContext context) {
    this.context = context;
  }

  /** Asks those that owe no answer. A question that Spark has given up on counts as unanswered. */
  void poll(Collection<StartedStages.Task> tasks) {
    questions.keySet().retainAll(tasks);
    for (StartedStages.Task task : tasks) {
      Question last = questions.get(task);
      if (last != null && !last.answer.isCompleted()) {
        continue;
      }
      scala.Option<RpcEndpointRef> endpoint =
          context.env().blockManager().master().getExecutorEndpointRef(task.executor());
      if (endpoint.isEmpty()) {
        questions.remove(task); // Spark knows that it is gone.
        continue;
      }
      Object harmless =
          new BlockManagerMessages.GetBlockStatus(new RDDBlockId(Integer.MAX_VALUE, 0), false);
      questions.put(
          task,
          new Question(
              endpoint.get().ask(harmless, ScalaBridge.anyTag()),
              last == null || last.isAnswered() ? System.nanoTime() : last.silentSince));
    }
  }

  /** Asks again, and waits until all have answered or the time is up. */
  void settle(Collection<StartedStages.Task> tasks, Duration limit) {
    poll(tasks);
    long deadline = System.nanoTime() + limit.toNanos();
    while (!silentFor(Duration.ZERO).isEmpty()
        && silentFor(limit).isEmpty()
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
  }

  /** Returns the tasks whose executors have not answered for this long. */
  List<StartedStages.Task> silentFor(Duration time) {
    long now = System.nanoTime();
    return questions.entrySet().stream()
        .filter(
            asked ->
                !asked.getValue().isAnswered()
                    && now - asked.getValue().silentSince >= time.toNanos())
        .map(Map.Entry::getKey)
        .toList();
  }
}
