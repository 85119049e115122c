package dev.lockstep.internal.comm;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.KilledException;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.function.BooleanSupplier;

/**
 * All that a task knows about itself before it meets its peers.
 *
 * @param stage names the stage attempt; the same on all of its ranks, and never used again
 * @param placement where the stage's ranks run; equal for two stages only if each runs on the same
 *     executor in both. It is empty for a task that is no rank, and only wants a device.
 * @param killed whether Spark has asked the task to stop
 */
public record RankSpec(
    int rank,
    int size,
    String executor,
    String stage,
    String placement,
    Backend backend,
    DeviceRequest device,
    ObjectCodec codec,
    DriverClient driverClient,
    Observer observer,
    BooleanSupplier killed) {

  public Options options() {
    return device.options();
  }

  public boolean isRank() {
    return !placement.isEmpty();
  }

  /** Returns this rank's name for messages. */
  public String who() {
    return isRank()
        ? who(rank, executor, device.host())
        : "Task %s (executor %s, host %s)".formatted(stage, executor, device.host());
  }

  public static String who(int rank, String executor, String host) {
    return "Rank %d (executor %s, host %s)".formatted(rank, executor, host);
  }

  /**
   * Returns the key of this rank's place in its stage. A later rank with the same key gets the same
   * device, and so finds the buffers that this one kept.
   */
  public String placementKey() {
    return rank + " of " + size + " at " + placement;
  }

  /**
   * Returns the key under which the communicator is cached. Only a rank with the same key may reuse
   * it.
   */
  public String cacheKey() {
    return placementKey() + " with " + options().communicatorKey();
  }

  public RankFacts facts(String communicator, DeviceInfo info) {
    return new RankFacts(
        communicator,
        stage,
        rank,
        size,
        executor,
        device.host(),
        (info.name() + " " + info.uuid()).strip(),
        info.library(),
        options().describe(),
        options().get(Setting.TRACE));
  }

  public WaitPolicy policy() {
    return WaitPolicy.of(
        who(),
        options(),
        Setting.TIMEOUT,
        () -> {
          if (killed.getAsBoolean()) {
            throw wasKilled();
          }
        });
  }

  public KilledException wasKilled() {
    return new KilledException(who() + " stopped because Spark killed its task.");
  }

  /** Turns a backend's or any other exception into one that names this rank. */
  public LockstepException explain(RuntimeException failure) {
    if (failure instanceof LockstepException named) {
      return named;
    }
    String reason = failure instanceof BackendException ? failure.getMessage() : failure.toString();
    return failure instanceof BackendException below && below.isLoss()
        ? new RankLostException(who() + " failed: " + reason, failure)
        : new LockstepException(who() + " failed: " + reason, failure);
  }

  /** Tells the driver of a failure. A kill is left out, since the driver caused it. */
  public void report(Failure failure) {
    if (failure.kind() != Failure.Kind.KILLED && !killed.getAsBoolean()) {
      driverClient.report(failure);
      if (driverClient instanceof DriverClient.None) {
        observer.failed(stage, failure.message());
      }
    }
  }
}
