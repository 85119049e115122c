package dev.lockstep.internal.callcheck;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The comparison of all ranks' calls in one stage. It replays them as if each call blocked until
 * its peers had made theirs. Every kind of disagreement then shows in one way: ranks that wait for
 * each other in a circle, or for one that has returned. A rank that is merely slow has no unmatched
 * call and so is in no circle, which is why no timeout is needed. Not thread safe.
 */
final class CallMatcher {
  private final List<RankCalls> callsByRank = new ArrayList<>();

  /** One rank's unmatched steps. A step is one collective, or the transfers of one group. */
  private static final class RankCalls {
    final Deque<List<NumberedCall>> steps = new ArrayDeque<>();
    @Nullable NumberedCall last;
    boolean returned;

    List<NumberedCall> head() {
      return steps.isEmpty() ? List.of() : steps.element();
    }
  }

  CallMatcher(int size) {
    for (int rank = 0; rank < size; rank++) {
      callsByRank.add(new RankCalls());
    }
  }

  /** Adds a rank's next call, as a new step or to its latest one. {@link #match} follows. */
  void add(int rank, Call call, boolean sameStep) {
    RankCalls rankCalls = callsByRank.get(rank);
    if (!sameStep) {
      rankCalls.steps.add(new ArrayList<>(1));
    }
    rankCalls.last = new NumberedCall(calls(rank) + 1, call);
    rankCalls.steps.getLast().add(rankCalls.last);
  }

  void markReturned(int rank) {
    callsByRank.get(rank).returned = true;
  }

  long calls(int rank) {
    NumberedCall last = callsByRank.get(rank).last;
    return last == null ? 0 : last.number();
  }

  /** Returns how many of a rank's first calls are matched. */
  long matchedCalls(int rank) {
    return isMatched(rank) ? calls(rank) : callsByRank.get(rank).head().get(0).number() - 1;
  }

  private boolean isMatched(int rank) {
    return callsByRank.get(rank).steps.isEmpty();
  }

  boolean isFinished() {
    return callsByRank.stream()
        .allMatch(rankCalls -> rankCalls.returned && rankCalls.steps.isEmpty());
  }

  /** Removes all the steps that can be matched now that the rank {@code first} has added calls. */
  void match(int first) {
    Set<Integer> moved = new LinkedHashSet<>(List.of(first));
    while (!moved.isEmpty()) {
      int rank = moved.iterator().next();
      moved.remove(rank);
      List<NumberedCall> step = callsByRank.get(rank).head();
      if (!step.isEmpty() && !step.get(0).call().isTransfer()) {
        matchCollective(rank, step.get(0).call(), moved);
      } else if (!step.isEmpty()) {
        matchTransfers(rank, step, moved);
      }
    }
  }

  /** Returns whether some rank's call can never be matched. */
  boolean isStuck() {
    List<Set<Integer>> awaited =
        IntStream.range(0, callsByRank.size()).mapToObj(this::awaited).toList();
    Set<Integer> blocked = new HashSet<>();
    for (int rank = 0; rank < callsByRank.size(); rank++) {
      if (!isMatched(rank) || callsByRank.get(rank).returned) {
        blocked.add(rank);
      }
    }
    // Take out whoever waits only for ranks that can still move.
    while (blocked.removeIf(
        rank -> !isMatched(rank) && Collections.disjoint(blocked, awaited.get(rank)))) {}
    return blocked.stream().anyMatch(rank -> !isMatched(rank));
  }

  boolean awaitsTransfer() {
    return callsByRank.stream()
        .flatMap(rankCalls -> rankCalls.head().stream())
        .anyMatch(open -> open.call().isTransfer());
  }

  RankPosition position(int rank) {
    RankCalls rankCalls = callsByRank.get(rank);
    if (!rankCalls.steps.isEmpty()) {
      return new RankPosition("is", "are", "at " + rankCalls.head().get(0));
    }
    if (rankCalls.returned) {
      return new RankPosition(
          "has",
          "have",
          rankCalls.last == null ? "returned without a call" : "returned after " + rankCalls.last);
    }
    return new RankPosition(
        "has",
        "have",
        rankCalls.last == null ? "made no call yet" : "got as far as " + rankCalls.last);
  }

  private void matchCollective(int rank, Call call, Set<Integer> moved) {
    for (int member : call.rankSet().members()) {
      if (!joins(rank, call, member)) {
        return;
      }
    }
    // Equal signatures are transitive, but lengths by peer must be checked for every pair.
    if (call.sent().isEmpty()
        || call.rankSet().members().stream().allMatch(member -> awaited(member).isEmpty())) {
      call.rankSet().members().forEach(member -> callsByRank.get(member).steps.remove());
      moved.addAll(call.rankSet().members());
    }
  }

  /** Between two ranks, the transfers of one direction pair up in order. */
  private void matchTransfers(int rank, List<NumberedCall> step, Set<Integer> moved) {
    Set<List<Object>> heldUp = new HashSet<>();
    for (Iterator<NumberedCall> open = step.iterator(); open.hasNext(); ) {
      Call call = open.next().call();
      List<Object> direction = List.of(call.operation(), call.peer());
      if (call.peer() == rank || (!heldUp.contains(direction) && takeOtherEnd(rank, call, moved))) {
        open.remove(); // A transfer to oneself was checked where it was made.
      } else {
        heldUp.add(direction);
      }
    }
    dropIfDone(rank, moved);
  }

  private boolean takeOtherEnd(int rank, Call call, Set<Integer> moved) {
    List<NumberedCall> theirs = callsByRank.get(call.peer()).head();
    for (int i = 0; i < theirs.size(); i++) {
      if (call.isOppositeOf(rank, theirs.get(i).call())) {
        if (!call.matches(rank, theirs.get(i).call(), call.peer())) {
          return false;
        }
        theirs.remove(i);
        dropIfDone(call.peer(), moved);
        return true;
      }
    }
    return false;
  }

  private void dropIfDone(int rank, Set<Integer> moved) {
    if (callsByRank.get(rank).head().isEmpty()) {
      callsByRank.get(rank).steps.remove();
      moved.add(rank);
    }
  }

  /** Returns the ranks that must get past their own step before this one's can be matched. */
  private Set<Integer> awaited(int rank) {
    Set<Integer> ranks = new HashSet<>();
    for (NumberedCall open : callsByRank.get(rank).head()) {
      Call call = open.call();
      if (!call.isTransfer()) {
        call.rankSet().members().stream()
            .filter(member -> !joins(rank, call, member))
            .forEach(ranks::add);
      } else if (call.peer() != rank) {
        ranks.add(call.peer());
      }
    }
    return ranks;
  }

  private boolean joins(int rank, Call call, int member) {
    List<NumberedCall> step = callsByRank.get(member).head();
    return !step.isEmpty() && call.matches(rank, step.get(0).call(), member);
  }
}
