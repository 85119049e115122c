package dev.lockstep.internal.callcheck;

import dev.lockstep.ElementType;
import dev.lockstep.internal.callcheck.CallSignature.WindowPlace;
import java.util.Arrays;
import java.util.List;

/**
 * One rank's call on a communicator: its signature, and what may differ from rank to rank. A send
 * or a receive is a <em>transfer</em>, and any other call is a collective.
 *
 * @param peer the other end of a transfer, as a rank of the stage; negative for a collective
 * @param sent how many elements go to each peer, in an allToAll, gather or scatter; else empty
 * @param received how many come from each peer, likewise
 */
public record Call(
    RankSet rankSet, CallSignature signature, int peer, List<Long> sent, List<Long> received) {
  public static Call collective(RankSet rankSet, CallSignature signature) {
    return new Call(rankSet, signature, -1, List.of(), List.of());
  }

  /** Returns a send or a receive. {@code peer} is a rank of the communicator, not of the stage. */
  public static Call transfer(
      RankSet rankSet, Operation direction, int peer, long count, ElementType type) {
    return new Call(
        rankSet,
        new CallSignature(direction, count, type, null, CallSignature.NO_ROOT),
        rankSet.members().get(peer),
        List.of(),
        List.of());
  }

  public Call withLengths(long[] toPeers, long[] fromPeers) {
    return new Call(
        rankSet,
        signature,
        peer,
        Arrays.stream(toPeers).boxed().toList(),
        Arrays.stream(fromPeers).boxed().toList());
  }

  public Call withPlaces(List<WindowPlace> places) {
    return new Call(rankSet, signature.withPlaces(places), peer, sent, received);
  }

  public Call inGroupOf(int calls) {
    return calls == signature.groupSize()
        ? this
        : new Call(rankSet, signature.withGroupSize(calls), peer, sent, received);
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
    return rankSet.id().isEmpty()
        ? call
        : "%s on split %s of the ranks %s".formatted(call, rankSet.id(), rankSet.members());
  }
}
