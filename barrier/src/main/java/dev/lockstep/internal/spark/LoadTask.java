package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.Failure;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Backends;
import dev.lockstep.internal.backend.DeviceRequest;
import dev.lockstep.internal.rank.Depot;
import dev.lockstep.internal.rank.Intake;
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

/** An ordinary task's body: it puts one partition on the device of its seat. */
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
      List<Seat> byPartition,
      boolean keyed,
      Map<Integer, Integer> failures,
      Options options,
      String backend,
      boolean gpusAssigned)
      implements Serializable {}

  /** A task's result. */
  sealed interface Outcome extends Serializable permits Copy, Misplaced, Failed {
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
    return Bytes.of(attempt(rows, TaskContext.get(), SparkEnv.get()));
  }

  private Outcome attempt(scala.collection.Iterator<T> rows, TaskContext task, SparkEnv env) {
    int partition = task.partitionId();
    int failures = round.failures.getOrDefault(partition, 0);
    if (task.attemptNumber() < failures) {
      // Spark counts anew in each job, and a loader may go by its count. A kill is no failure.
      throw new TaskKilledException("an earlier job made this attempt");
    }
    boolean isRetry = task.attemptNumber() > failures;
    Optional<Seat> seat = seatOn(env.executorId(), partition, isRetry);
    if (seat.isEmpty()) {
      if (isRetry && isSpeculative(task, env)) {
        // Its success would kill the attempt that does the work.
        LockSupport.parkNanos(MISPLACED_PAUSE.toNanos());
        throw new TaskKilledException("this executor is not to hold the partition");
      }
      return new Misplaced(partition, isRetry);
    }
    String who =
        "The loader of partition %d (executor %s, host %s)"
            .formatted(partition, env.executorId(), seat.get().host());
    try {
      return load(rows, seat.get(), task, watch(who, task));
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
      if (isLast && task.fetchFailed().isEmpty() && !task.isInterrupted()) {
        return new Failed(partition, Failure.of(named).encode());
      }
      throw e instanceof RuntimeException unchecked ? unchecked : named;
    }
  }

  /**
   * A first attempt loads only where it was sent, so that the layout, and with it the bits of a
   * result, repeat. A later one has a reason to be elsewhere.
   */
  private Optional<Seat> seatOn(String executor, int partition, boolean isRetry) {
    Stream<Seat> own = Stream.of(round.byPartition.get(partition));
    return (isRetry && !round.keyed ? Stream.concat(own, round.byPartition.stream()) : own)
        .filter(seat -> seat.executor().equals(executor))
        .findFirst();
  }

  private boolean isSpeculative(TaskContext task, SparkEnv env) {
    return env.conf().getBoolean("spark.speculation", false)
        && DepotDesk.hasRival(task, watch("A loader", task).start("the driver"));
  }

  private Copy<S> load(scala.collection.Iterator<T> rows, Seat seat, TaskContext task, Watch watch)
      throws Exception {
    DepotLine.announce(round.data, watch.start("the driver"));
    SparkSettings settings = new SparkSettings(SparkEnv.get().conf());
    DeviceRequest device =
        new DeviceRequest(
            seat.address(), round.gpusAssigned, seat.host(), round.options, settings::get);
    Depot.Key storeKey = new Depot.Key(round.data, round.number, task.taskAttemptId());
    try (Intake intake =
        ExecutorState.runtime()
            .store()
            .intake(storeKey, task.partitionId(), Backends.named(round.backend), device, watch)) {
      S summary = loader.load(ScalaBridge.toJava(rows), intake);
      if (task.fetchFailed().isDefined()) {
        throw task.fetchFailed().get(); // The loader caught it, and has only some of the rows.
      }
      return new Copy<>(
          task.partitionId(),
          seat,
          round.number,
          storeKey.attempt(),
          intake.commit(),
          true,
          summary);
    }
  }

  private Watch watch(String who, TaskContext task) {
    return Watch.of(who, round.options, Setting.TIMEOUT, task::killTaskIfInterrupted);
  }
}
