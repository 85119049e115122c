package dev.lockstep.internal.comm;

import dev.lockstep.internal.callcheck.RankSet;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spi.comm.BackendComm;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One communicator of a backend, as an {@code ncclComm_t} is: that of all ranks, or a split. It
 * lasts from job to job, and remembers its splits and which connections it has made. The device's
 * lock guards the splits and the peers.
 */
public final class CommHandle {
  private final RankSet rankSet;
  private final int rank;
  private final BackendComm backendComm;
  private final Options options;

  /**
   * The splits, by the arguments of all ranks. Every rank has the same keys, so they agree on
   * reuse. A value is empty where this rank joined no part.
   */
  private final Map<String, Optional<CommHandle>> splits = new HashMap<>();

  private final BitSet connectedPeers = new BitSet();
  private final Set<Object> connected = ConcurrentHashMap.newKeySet();
  private boolean used;

  public CommHandle(RankSet rankSet, int rank, BackendComm backendComm, Options options) {
    this.rankSet = rankSet;
    this.rank = rank;
    this.backendComm = backendComm;
    this.options = options;
    connectedPeers.set(rank);
  }

  public RankSet rankSet() {
    return rankSet;
  }

  public int rank() {
    return rank;
  }

  public int size() {
    return rankSet.members().size();
  }

  public BackendComm backendComm() {
    return backendComm;
  }

  public Options options() {
    return options;
  }

  public Map<String, Optional<CommHandle>> splits() {
    return splits;
  }

  int countSplits() {
    return splits.values().stream()
        .mapToInt(split -> 1 + split.map(CommHandle::countSplits).orElse(0))
        .sum();
  }

  /** Records that transfers with a peer are connected, and returns whether that is new. */
  public boolean markPeerConnected(int peer) {
    boolean first = !connectedPeers.get(peer);
    connectedPeers.set(peer);
    return first;
  }

  /** Records that a set of connections has been made, and returns whether that is new. */
  public boolean markConnected(Object connections) {
    return connected.add(connections);
  }

  public boolean hasConnected(Object connections) {
    return connected.contains(connections);
  }

  /** Records that a task has used it, and returns whether this is the first. */
  public boolean markUsed() {
    boolean first = !used;
    used = true;
    return first;
  }
}
