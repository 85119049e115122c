package dev.lockstep.internal.callcheck;

import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.net.ControlChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Rank 0's side of the call check: it feeds the ranks' logs to a {@link CallMatcher} for each
 * stage, and answers the ranks. The control channel's lock guards it.
 */
final class CallCoordinator {
  private final ControlChannel control;
  private final int size;
  private final IntFunction<String> nameOf;

  /**
   * By stage. There can be two, since one rank's last message about a stage can arrive after
   * another's first about the next.
   */
  private final Map<String, StageState> stages = new HashMap<>();

  private static final class StageState {
    final CallMatcher matcher;

    /** By rank, the counts of matched calls at which it wants to be told. */
    final Map<Integer, NavigableSet<Long>> waiting = new HashMap<>();

    boolean unchecked;
    boolean ending;

    StageState(int size) {
      matcher = new CallMatcher(size);
    }
  }

  CallCoordinator(ControlChannel control, int size, IntFunction<String> nameOf) {
    this.control = control;
    this.size = size;
    this.nameOf = nameOf;
  }

  void read(int rank, CheckMessage message) {
    StageState state = stages.computeIfAbsent(message.stage(), stage -> new StageState(size));
    CallMatcher matcher = state.matcher;
    message.addStepsTo(matcher, rank);
    matcher.match(rank);
    state.unchecked = true;
    if (message.kind() == CheckMessage.Kind.RETURNED) {
      matcher.markReturned(rank);
      if (!state.ending) {
        // The executor of a rank that has returned may shut down, and end the communicator. So from
        // now on every rank is told of its matches without asking, and can finish without it.
        state.ending = true;
        IntStream.range(0, size).forEach(each -> await(state, each));
      }
    }
    if (state.ending || message.kind() == CheckMessage.Kind.CONFIRM) {
      await(state, rank);
    }
    if (message.kind() == CheckMessage.Kind.ASK) {
      tell(rank, CheckMessage.Kind.REPORT, message.stage(), report(matcher));
    }
    state.waiting.forEach(
        (waiter, targets) -> {
          long matched = matcher.matchedCalls(waiter);
          if (targets.first() <= matched) {
            targets.headSet(matched, true).clear();
            tell(waiter, CheckMessage.Kind.MATCHED, message.stage(), Long.toString(matched));
          }
        });
    state.waiting.values().removeIf(Set::isEmpty);
    if (matcher.isFinished()) {
      stages.remove(message.stage());
      IntStream.range(0, size)
          .forEach(each -> tell(each, CheckMessage.Kind.FINISHED, message.stage(), ""));
    }
  }

  private static void await(StageState state, int rank) {
    state.waiting.computeIfAbsent(rank, none -> new TreeSet<>()).add(state.matcher.calls(rank));
  }

  /**
   * Fails the communicator if the ranks disagree. It runs on a tick and not for each message, as
   * its cost grows with the square of the ranks.
   */
  void check() {
    for (StageState state : stages.values()) {
      if (state.unchecked && state.matcher.isStuck()) {
        control.fail(
            new Failure(
                Failure.Kind.ERROR,
                "The ranks made different calls. %s %s"
                    .formatted(
                        report(state.matcher),
                        state.matcher.awaitsTransfer()
                            ? "Each send needs a receive of its type and length, and ranks that"
                                + " send to each other must do so in a group()."
                            : "Every rank must make the same collective calls in the same"
                                + " order.")));
      }
      state.unchecked = false;
    }
  }

  private String report(CallMatcher matcher) {
    List<RankPosition> positions = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      positions.add(
          control.isSilent(rank)
              ? new RankPosition("has", "have", CallChecker.SILENT)
              : matcher.position(rank));
    }
    return RankPosition.report(positions, nameOf);
  }

  private void tell(int rank, CheckMessage.Kind kind, String stage, String body) {
    control.tell(rank, new CheckMessage(kind, stage, body).encode());
  }
}
