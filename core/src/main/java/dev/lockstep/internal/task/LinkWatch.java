package dev.lockstep.internal.task;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.comm.PeerInfo;
import dev.lockstep.internal.net.LinkProbe;
import dev.lockstep.internal.util.Units;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Names the two ends of a network link that drops everything. A timeout alone would name whichever
 * rank began to wait first, and NCCL never says which peer it waits for. Not thread safe.
 */
final class LinkWatch implements AutoCloseable {
  private final RankContext context;
  private @Nullable LinkProbe probe;

  LinkWatch(RankContext context) {
    this.context = context;
  }

  /**
   * Hears how long the oldest operation has been pending. It probes from a quarter of the timeout
   * on, and throws at three quarters, before any rank times out.
   */
  void stalledFor(long nanos) {
    long quarter = context.policy().limit().toNanos() / 4;
    if (nanos < quarter) {
      close();
      return;
    }
    List<PeerInfo> peers = context.cachedComm().peers();
    boolean isNew = probe == null;
    if (probe == null) {
      probe = new LinkProbe(context.spec().rank(), peers.stream().map(PeerInfo::endpoint).toList());
    }
    Set<Integer> silent = probe.poll();
    if (!isNew && nanos >= 3 * quarter && !silent.isEmpty()) {
      throw new LockstepTimeoutException(
          "%s cannot reach %s: no packet has come back for %s. Check the network and the firewalls between those hosts."
              .formatted(
                  context.spec().who(),
                  silent.stream()
                      .map(peer -> peers.get(peer).toString())
                      .collect(Collectors.joining(" or ")),
                  Units.duration(Duration.ofNanos(2 * quarter))));
    }
  }

  @Override
  public void close() {
    if (probe != null) {
      probe.close();
      probe = null;
    }
  }
}
