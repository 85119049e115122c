package dev.lockstep.internal.rank;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.Failure;
import dev.lockstep.internal.KilledException;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.Backend;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.DeviceInfo;
import dev.lockstep.internal.backend.DeviceRequest;
import dev.lockstep.internal.observe.Observer;
import dev.lockstep.internal.observe.RankFacts;
import java.util.function.BooleanSupplier;

/**
 * All that a task knows about itself before it meets its peers.
 *
 * @param stage names the stage attempt; the same on all of its ranks, and never used again
 * @param placement where the stage's ranks run; equal for two stages only if each runs on the same
 *     executor in both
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
    Overseer overseer,
    Observer observer,
    BooleanSupplier killed) {

  Options options() {
    return device.options();
  }

  /** Returns the subject of this rank's messages. */
  public String who() {
    return who(rank, executor, device.host());
  }

  public static String who(int rank, String executor, String host) {
    return "Rank %d (executor %s, host %s)".formatted(rank, executor, host);
  }

  /** A rank with the same key gets the same device, and so finds the buffers that it kept. */
  String seatKey() {
    return rank + " of " + size + " at " + placement;
  }

  /** A cached communicator serves only a rank with the same key. */
  String groupKey() {
    return seatKey() + " with " + options().communicatorKey();
  }

  RankFacts facts(String communicator, DeviceInfo info) {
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

  Watch watch() {
    return Watch.of(
        who(),
        options(),
        Setting.TIMEOUT,
        () -> {
          if (killed.getAsBoolean()) {
            throw wasKilled();
          }
        });
  }

  KilledException wasKilled() {
    return new KilledException(who() + " stopped because Spark killed its task.");
  }

  /** Puts this rank's name on a failure from below. */
  LockstepException explain(RuntimeException failure) {
    if (failure instanceof LockstepException named) {
      return named;
    }
    String reason = failure instanceof BackendException ? failure.getMessage() : failure.toString();
    return failure instanceof BackendException below && below.isLoss()
        ? new RankLostException(who() + " failed: " + reason, failure)
        : new LockstepException(who() + " failed: " + reason, failure);
  }

  /** Tells the driver of a failure, unless it came from there. */
  void report(Failure failure) {
    if (failure.kind() != Failure.Kind.KILLED && !killed.getAsBoolean()) {
      overseer.report(failure);
      if (overseer instanceof Overseer.None) {
        observer.failed(stage, failure.message());
      }
    }
  }
}
