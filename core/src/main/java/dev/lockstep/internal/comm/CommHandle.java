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
 * A backend's communicator, or a split of one, as it lasts from job to job. The device's lock
 * guards what changes.
 */
public final class CommHandle {
  private final RankSet rankSet;
  private final int rank;
  private final BackendComm backendComm;
  private final Options options;

  /** By how the ranks were divided. All of them have the same keys, so they agree on reuse. */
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

  /** Returns true once for each peer. */
  public boolean markPeerConnected(int peer) {
    boolean first = !connectedPeers.get(peer);
    connectedPeers.set(peer);
    return first;
  }

  /** Returns true once for each kind of call that needs connections of its own. */
  public boolean markConnected(Object connections) {
    return connected.add(connections);
  }

  public boolean hasConnected(Object connections) {
    return connected.contains(connections);
  }

  /** Returns true once. */
  public boolean markUsed() {
    boolean first = !used;
    used = true;
    return first;
  }
}
