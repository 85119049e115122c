package dev.lockstep.internal.spark.resident;

import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.resident.PartitionWriter;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.rpc.Message;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spark.task.ExecutorState;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.spi.DeviceRequest;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import scala.runtime.AbstractFunction1;

/** The body of an ordinary task that puts one partition on the device of its slot. */
final class LoadTask<T, S extends Serializable>
    extends AbstractFunction1<scala.collection.Iterator<T>, byte[]> implements Serializable {
  private static final long serialVersionUID = 1;

  /**
   * What all tasks of a round share.
   *
   * @param failures by partition, how often its loader failed in earlier rounds
   */
  record Round(
      long data,
      int number,
      List<RankSlot> byPartition,
      boolean keyed,
      Map<Integer, Integer> failures,
      Options options,
      String backend,
      boolean gpusAssigned)
      implements Serializable {}

  /** A task's result. */
  sealed interface Outcome extends Serializable permits PartitionStatus, Misplaced, Failed {
    int partition();
  }

  /**
   * The task ran on an executor that is not to hold its partition.
   *
   * @param afterFailure whether an attempt on the right one had failed
   */
  record Misplaced(int partition, boolean afterFailure) implements Outcome {}

  /** A failure that no retry would cure, as {@link Failure} encodes it. */
  record Failed(int partition, String failure) implements Outcome {}

  private static final Duration MISPLACED_PAUSE = Duration.ofMillis(500);

  private final Round round;
  private final PartitionLoader<T, S> loader;

  LoadTask(Round round, PartitionLoader<T, S> loader) {
    this.round = round;
    this.loader = loader;
  }

  /** Returns an {@link Outcome}. */
  @Override
  public byte[] apply(scala.collection.Iterator<T> rows) {
    return JavaSerde.of(attempt(rows, TaskContext.get(), SparkEnv.get()));
  }

  private Outcome attempt(scala.collection.Iterator<T> rows, TaskContext task, SparkEnv env) {
    int partition = task.partitionId();
    int failures = round.failures.getOrDefault(partition, 0);
    if (task.attemptNumber() < failures) {
      // Spark counts anew in each job, and a loader may go by its count. A kill is no failure.
      throw new TaskKilledException("an earlier job made this attempt");
    }
    boolean isRetry = task.attemptNumber() > failures;
    Optional<RankSlot> slot = slotOn(env.executorId(), partition, isRetry);
    if (slot.isEmpty()) {
      if (isRetry && isSpeculative(task, env)) {
        // Its success would kill the attempt that does the work.
        LockSupport.parkNanos(MISPLACED_PAUSE.toNanos());
        throw new TaskKilledException("this executor is not to hold the partition");
      }
      return new Misplaced(partition, isRetry);
    }
    String who =
        "The loader of partition %d (executor %s, host %s)"
            .formatted(partition, env.executorId(), slot.get().host());
    try {
      return load(rows, slot.get(), task, policy(who, task));
    } catch (OutOfDeviceMemoryException e) {
      return new Failed(partition, Failure.of(e).encode());
    } catch (IllegalArgumentException | BackendException e) {
      LockstepException named = new LockstepException(who + " failed: " + e.getMessage(), e);
      if (e instanceof BackendException below && below.isLoss()) {
        throw named;
      }
      return new Failed(partition, Failure.of(named).encode());
    } catch (Exception e) {
      LockstepException named = new LockstepException(who + " failed: " + e, e);
      boolean isLast = failures > 0 && failures + 1 >= new SparkSettings(env.conf()).maxFailures();
      if (isLast && TaskShim.fetchFailure(task).isEmpty() && !task.isInterrupted()) {
        return new Failed(partition, Failure.of(named).encode());
      }
      throw e instanceof RuntimeException unchecked ? unchecked : named;
    }
  }

  /**
   * A first attempt loads only where it was sent, so that the layout, and with it the bits of a
   * result, repeat. A later one has a reason to be elsewhere.
   */
  private Optional<RankSlot> slotOn(String executor, int partition, boolean isRetry) {
    Stream<RankSlot> own = Stream.of(round.byPartition.get(partition));
    return (isRetry && !round.keyed ? Stream.concat(own, round.byPartition.stream()) : own)
        .filter(slot -> slot.executor().equals(executor))
        .findFirst();
  }

  private boolean isSpeculative(TaskContext task, SparkEnv env) {
    return env.conf().getBoolean("spark.speculation", false)
        && ExecutorState.endpoint()
            .ask(
                new Message.HasOtherAttempt(
                    task.stageId(), task.partitionId(), task.taskAttemptId()),
                policy("A loader", task).start("the driver"));
  }

  private PartitionStatus<S> load(
      scala.collection.Iterator<T> rows, RankSlot slot, TaskContext task, WaitPolicy policy)
      throws Exception {
    ExecutorState.endpoint().announce(round.data, policy.start("the driver"));
    SparkSettings settings = new SparkSettings(SparkEnv.get().conf());
    DeviceRequest device =
        new DeviceRequest(
            slot.address(), round.gpusAssigned, slot.host(), round.options, settings::get);
    Backend backend = Backends.onExecutor(round.backend, round.options);
    ExecutorState.runtime().devices().preload(backend, device);
    // A scan takes long to its first row, and meanwhile the device opens.
    boolean unused = rows.hasNext();
    ResidentStore.Key storeKey =
        new ResidentStore.Key(round.data, round.number, task.taskAttemptId());
    try (PartitionWriter writer =
        ExecutorState.runtime()
            .store()
            .writer(storeKey, task.partitionId(), backend, device, policy)) {
      S summary = loader.load(ScalaBridge.toJava(rows), writer);
      Optional<Exception> lost = TaskShim.fetchFailure(task);
      if (lost.isPresent()) {
        throw lost.get(); // The loader caught it, and has only some of the rows.
      }
      return new PartitionStatus<>(
          task.partitionId(),
          slot,
          round.number,
          storeKey.attempt(),
          writer.commit(),
          true,
          summary);
    }
  }

  private WaitPolicy policy(String who, TaskContext task) {
    return WaitPolicy.of(who, round.options, Setting.TIMEOUT, TaskShim.killCheck(task));
  }
}
