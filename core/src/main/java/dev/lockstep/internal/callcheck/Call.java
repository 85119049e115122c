package dev.lockstep.internal.callcheck;

import dev.lockstep.ElementType;
import dev.lockstep.internal.callcheck.CallSignature.WindowPlace;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One rank's call on a communicator: its signature, and what may differ from rank to rank. A send
 * or a receive is a <em>transfer</em>, and any other call is a collective.
 *
 * @param peer the other end of a transfer, as a rank of the stage; negative for a collective
 * @param sent how many elements go to each peer, in an allToAll, gather or scatter; else empty
 * @param received how many come from each peer, likewise
 * @param graph null unless the call is being captured, or is part of a graph's launch
 */
public record Call(
    RankSet rankSet,
    CallSignature signature,
    int peer,
    List<Long> sent,
    List<Long> received,
    @Nullable InGraph graph) {
  /**
   * A call's place in a graph. NCCL needs all ranks to capture a call together, and to launch the
   * graphs of one capture together.
   *
   * @param number counts from 1 the task's graphs with collectives on that communicator, and so is
   *     the same on all of its ranks; 0 for a transfer
   */
  public record InGraph(int number, boolean launched) {
    @Override
    public String toString() {
      return (launched ? "a launch of " : "the capture of ")
          + (number == 0 ? "a graph" : "graph " + number);
    }
  }

  public static Call collective(RankSet rankSet, CallSignature signature) {
    return new Call(rankSet, signature, -1, List.of(), List.of(), null);
  }

  /** Returns a send or a receive. {@code peer} is a rank of the communicator, not of the stage. */
  public static Call transfer(
      RankSet rankSet, Operation direction, int peer, long count, ElementType type) {
    return new Call(
        rankSet,
        new CallSignature(direction, count, type, null, CallSignature.NO_ROOT),
        rankSet.members().get(peer),
        List.of(),
        List.of(),
        null);
  }

  public Call withLengths(long[] toPeers, long[] fromPeers) {
    return new Call(
        rankSet,
        signature,
        peer,
        Arrays.stream(toPeers).boxed().toList(),
        Arrays.stream(fromPeers).boxed().toList(),
        graph);
  }

  public Call withPlaces(List<WindowPlace> places) {
    return new Call(rankSet, signature.withPlaces(places), peer, sent, received, graph);
  }

  public Call inGroupOf(int calls) {
    return calls == signature.groupSize()
        ? this
        : new Call(rankSet, signature.withGroupSize(calls), peer, sent, received, graph);
  }

  public Call inGraph(InGraph place) {
    return new Call(rankSet, signature, peer, sent, received, place);
  }

  public Operation operation() {
    return signature.operation();
  }

  public boolean isTransfer() {
    return peer >= 0;
  }

  /**
   * Returns whether this call, made by {@code rank}, and another rank's belong to one operation.
   */
  boolean matches(int rank, Call other, int otherRank) {
    if (!Objects.equals(graph, other.graph)) {
      return false;
    }
    if (isTransfer()) {
      return isOppositeOf(rank, other)
          && signature.count() == other.signature.count()
          && signature.type() == other.signature.type();
    }
    if (!isOnSameCommunicator(other)
        || !signature.equals(other.signature)
        || sent.size() != other.sent.size()) {
      return false;
    }
    if (sent.isEmpty()) {
      return true;
    }
    int here = rankSet.members().indexOf(rank);
    int there = rankSet.members().indexOf(otherRank);
    return sent.get(there).equals(other.received.get(here))
        && received.get(there).equals(other.sent.get(here));
  }

  /** Returns whether the peer's call is the other end of this transfer, of whatever length. */
  boolean isOppositeOf(int rank, Call other) {
    return other.peer == rank && other.operation() != operation() && isOnSameCommunicator(other);
  }

  private boolean isOnSameCommunicator(Call other) {
    return rankSet.id().equals(other.rankSet.id());
  }

  @Override
  public String toString() {
    String call = signature.toString();
    if (isTransfer()) {
      call += (operation() == Operation.SEND ? " to rank " : " from rank ") + peer;
    } else if (!sent.isEmpty()) {
      call += ", sending %s and receiving %s".formatted(sent, received);
    }
    if (graph != null) {
      call += " in " + graph;
    }
    return rankSet.id().isEmpty()
        ? call
        : "%s on split %s of the ranks %s".formatted(call, rankSet.id(), rankSet.members());
  }
}
