package dev.lockstep.internal.callcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.net.ControlChannel;
import dev.lockstep.internal.spi.BackendException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The log of one task's calls, which is sent to rank 0 to be compared with its peers'. Thread safe.
 */
public final class CallLog {
  /** Enough time for the peers' logs to arrive and be checked. */
  private static final Duration MISMATCH_LIMIT = ControlChannel.TICK.multipliedBy(5);

  private static final Duration REPORT_LIMIT = Duration.ofSeconds(1);
  private static final long POLL_NANOS = 500_000;

  private final ControlChannel control;
  private final String stage;
  private final boolean alone;
  private final IntFunction<String> nameOf;

  @GuardedBy("this")
  private List<List<Call>> unsent = new ArrayList<>();

  private volatile @Nullable NumberedCall last;
  private volatile long matched;
  private volatile boolean finished;
  private volatile @Nullable String report;

  CallLog(ControlChannel control, String stage, boolean alone, IntFunction<String> nameOf) {
    this.control = control;
    this.stage = stage;
    this.alone = alone;
    this.nameOf = nameOf;
  }

  /** Records one collective. */
  public NumberedCall record(Call call) {
    return recordAll(List.of(List.of(call)), 1);
  }

  /**
   * Records steps that hold {@code count} calls in all, and returns the first. A step is one
   * collective, or the transfers of one group.
   */
  public synchronized NumberedCall recordAll(List<List<Call>> steps, int count) {
    NumberedCall first = new NumberedCall(calls() + 1, steps.get(0).get(0));
    List<Call> lastStep = steps.get(steps.size() - 1);
    last = new NumberedCall(calls() + count, lastStep.get(lastStep.size() - 1));
    if (alone) {
      matched = calls();
    } else {
      unsent.addAll(steps);
    }
    return first;
  }

  public String lastCall() {
    return Objects.toString(last, "no calls");
  }

  /**
   * Waits until the peers have matched every call so far. If they disagree, the wait's check
   * throws.
   */
  public void awaitMatched(Wait wait) {
    await(CheckMessage.Kind.CONFIRM, wait);
  }

  /** Like {@link #awaitMatched}, and tells the peers that no call will follow. */
  public void close(Wait wait) {
    await(CheckMessage.Kind.RETURNED, wait);
  }

  /**
   * Waits briefly for this rank's calls to be checked. If a disagreement caused the failure that is
   * about to be announced, it is then reported in its place.
   */
  public void awaitPossibleMismatch() {
    long calls = calls();
    if (matched < calls) {
      send(CheckMessage.Kind.CONFIRM);
      awaitBriefly(MISMATCH_LIMIT, () -> matched >= calls);
    }
  }

  /**
   * Returns a space and a sentence on where each rank is, to append to a message. With one rank it
   * is empty.
   */
  public String report() {
    if (alone) {
      return "";
    }
    report = null;
    send(CheckMessage.Kind.ASK);
    awaitBriefly(REPORT_LIMIT, () -> report != null);
    return " "
        + Objects.requireNonNullElse(report, nameOf.apply(0) + " has " + CallChecker.SILENT + ".");
  }

  void read(CheckMessage message) {
    if (!message.stage().equals(stage)) {
      return;
    }
    if (message.kind() == CheckMessage.Kind.MATCHED) {
      matched = Long.parseLong(message.body());
    } else if (message.kind() == CheckMessage.Kind.REPORT) {
      report = message.body();
    } else {
      finished = true;
    }
  }

  boolean isFinished() {
    return finished;
  }

  /** Throws if calls are left that no one will match, because a rank's executor has gone. */
  public void checkMatchable() {
    if (control.isLeaving() && matched < calls()) {
      throw new BackendException("the executor of a rank that had returned is shutting down.")
          .asLoss();
    }
  }

  /**
   * Sends the unsent calls to rank 0. The channel's lock keeps the messages in order, and does not
   * hold up {@link #record}.
   */
  void send(CheckMessage.Kind kind) {
    control.lockAndRun(
        () -> {
          List<List<Call>> steps = takeUnsent();
          if (!alone && (kind != CheckMessage.Kind.CALLS || !steps.isEmpty())) {
            control.tell(
                0, new CheckMessage(kind, stage, CheckMessage.encodeSteps(steps)).encode());
          }
        });
  }

  private synchronized List<List<Call>> takeUnsent() {
    List<List<Call>> steps = unsent;
    unsent = new ArrayList<>();
    return steps;
  }

  private long calls() {
    NumberedCall call = last;
    return call == null ? 0 : call.number();
  }

  private void await(CheckMessage.Kind kind, Wait wait) {
    long calls = calls();
    send(kind);
    while (matched < calls) {
      wait.pause();
    }
  }

  private void awaitBriefly(Duration limit, BooleanSupplier done) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (!done.getAsBoolean() && control.failure() == null && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(POLL_NANOS);
    }
  }
}
