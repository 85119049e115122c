package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.placement.RunningTasks;
import dev.lockstep.internal.spark.shim.AskEndpoint;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import scala.Tuple3;

/** Knows on the driver which executors hold what resident data, and frees it. Thread safe. */
public final class DepotDesk extends AskEndpoint {
  public static final String NAME = "lockstep-depots";

  /** An executor that takes longer is frozen or gone, and frees the data if it ever wakes. */
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(2);

  private static final AtomicLong IDS = new AtomicLong();

  /** By data set, and then by executor. */
  private final Map<Long, Map<Object, RpcEndpointRef>> holders = new HashMap<>();

  private final RunningTasks started;

  public DepotDesk(RpcEnv env, RunningTasks started) {
    super(env);
    this.started = started;
  }

  /** On an executor, asks whether another attempt of this task's partition is running. */
  public static boolean hasRival(TaskContext task, Wait wait) {
    long[] question = {task.stageId(), task.partitionId(), task.taskAttemptId()};
    return Boolean.TRUE.equals(askDriver(NAME, question, wait));
  }

  public static long opened() {
    return IDS.get();
  }

  public synchronized long open() {
    long data = IDS.incrementAndGet();
    holders.put(data, new HashMap<>());
    return data;
  }

  /**
   * Has the executors free the copies of a round or before that do not count. It can wait for that,
   * so that the next load finds the room.
   */
  public void keepOnly(long data, int round, LongStream attempts, boolean wait) {
    List<RpcEndpointRef> lines;
    synchronized (this) {
      lines = List.copyOf(holders.getOrDefault(data, Map.of()).values());
      if (round == ResidentStore.LAST_ROUND) {
        holders.remove(data);
      }
    }
    long[] message = ExecutorEndpoint.sweep(data, round, attempts);
    var answers = lines.stream().map(line -> line.ask(message, ScalaBridge.anyTag())).toList();
    long deadline = System.nanoTime() + CLOSE_LIMIT.toNanos();
    while (wait
        && answers.stream().anyMatch(answer -> !answer.isCompleted())
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
  }

  @Override
  protected synchronized Object answer(Object message) {
    if (message instanceof long[] asker) {
      return started.tasksOf((int) asker[0]).stream()
          .anyMatch(task -> task.partition() == asker[1] && task.id() != asker[2]);
    }
    Tuple3<?, ?, ?> holder = (Tuple3<?, ?, ?>) message;
    Map<Object, RpcEndpointRef> lines = holders.get((Long) holder._1());
    if (lines != null) {
      lines.put(holder._2(), (RpcEndpointRef) holder._3());
    }
    return lines != null;
  }
}
