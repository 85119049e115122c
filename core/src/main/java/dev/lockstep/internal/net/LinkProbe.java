package dev.lockstep.internal.net;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Finds the peers whose hosts do not answer at all, by dialling each. A refusal is an answer, and
 * so is the kernel of a frozen process. Not thread safe.
 */
public final class LinkProbe implements AutoCloseable {
  /** The kernel waits ever longer before it tries again, so a link that is back would go unseen. */
  private static final long REDIAL_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final Map<Integer, Endpoint> silent = new TreeMap<>();
  private final Map<Integer, SocketChannel> dialing = new HashMap<>();
  private long dialedAt = System.nanoTime() - REDIAL_NANOS;

  /** It probes the ranks on other hosts than this one's. */
  public LinkProbe(int rank, List<Endpoint> endpoints) {
    for (int peer = 0; peer < endpoints.size(); peer++) {
      if (!endpoints.get(peer).host().equals(endpoints.get(rank).host())) {
        silent.put(peer, endpoints.get(peer));
      }
    }
  }

  /** Goes on without blocking, and returns the ranks that have yet to answer. */
  public Set<Integer> poll() {
    boolean redials = System.nanoTime() - dialedAt >= REDIAL_NANOS;
    if (redials) {
      close();
      dialedAt = System.nanoTime();
    }
    silent.entrySet().removeIf(peer -> answers(peer.getKey(), peer.getValue(), redials));
    return silent.keySet();
  }

  private boolean answers(int peer, Endpoint endpoint, boolean redials) {
    try {
      if (redials) {
        SocketChannel socket = SocketChannel.open();
        dialing.put(peer, socket);
        socket.configureBlocking(false);
        socket.connect(endpoint.resolve());
      }
      SocketChannel socket = dialing.get(peer);
      return socket != null && socket.finishConnect();
    } catch (IOException e) {
      Optional.ofNullable(dialing.remove(peer)).ifPresent(Sockets::close);
      return e instanceof ConnectException;
    }
  }

  @Override
  public void close() {
    dialing.values().forEach(Sockets::close);
    dialing.clear();
  }
}
