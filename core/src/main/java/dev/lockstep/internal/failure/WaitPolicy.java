package dev.lockstep.internal.failure;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.util.Units;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * The rules that end a wait: a time limit, and a check that throws once waiting is pointless, as
 * after a kill or a peer's failure. Immutable.
 *
 * @param who the name of the waiter in messages, such as a rank's
 * @param setting the option that sets the limit
 * @param clock nanoseconds, as from {@link System#nanoTime}
 */
public record WaitPolicy(
    String who, Setting<Duration> setting, Duration limit, LongSupplier clock, Runnable check) {

  public static WaitPolicy of(
      String who, Options options, Setting<Duration> setting, Runnable check) {
    return new WaitPolicy(who, setting, options.get(setting), System::nanoTime, check);
  }

  /** Returns a wait policy that runs {@code first} before its own check. */
  public WaitPolicy and(Runnable first) {
    return new WaitPolicy(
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
