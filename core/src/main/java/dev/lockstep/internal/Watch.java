package dev.lockstep.internal;

import dev.lockstep.LockstepTimeoutException;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * What ends a party's waits: a time limit, and a check that throws once waiting is pointless.
 * Immutable.
 *
 * @param who the subject of its messages
 * @param setting the option that sets the limit
 * @param clock nanoseconds, as from {@link System#nanoTime}
 */
public record Watch(
    String who, Setting<Duration> setting, Duration limit, LongSupplier clock, Runnable check) {

  public static Watch of(String who, Options options, Setting<Duration> setting, Runnable check) {
    return new Watch(who, setting, options.get(setting), System::nanoTime, check);
  }

  /** Returns a watch that runs {@code first} before its own check. */
  public Watch and(Runnable first) {
    return new Watch(
        who,
        setting,
        limit,
        clock,
        () -> {
          first.run();
          check.run();
        });
  }

  public LockstepTimeoutException timeout(Object what) {
    return new LockstepTimeoutException(
        "%s timed out after %s waiting for %s. If that much time is normal, raise %s."
            .formatted(who, Units.duration(limit), what, setting));
  }

  /** Starts the clock. {@code what} follows "waiting for", and becomes text only in an error. */
  public Wait start(Object what) {
    return new Wait(this, what);
  }
}
