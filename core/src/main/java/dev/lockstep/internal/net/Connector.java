package dev.lockstep.internal.net;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.spi.comm.Route;
import dev.lockstep.internal.util.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.security.GeneralSecurityException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a rank's connections as they are first asked for, on a thread of its own. The higher rank
 * of each pair dials. All handshakes make progress together, so an unknown client that stays silent
 * holds up none of them. Thread safe.
 */
public final class Connector implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Connector.class);

  private final Port port;
  private final int rank;
  private final List<Endpoint> endpoints;
  private final byte[] secret;
  private final @Nullable SSLContext tls;
  private final Selector selector;
  private final Thread thread = Threads.create("connector", this::run);

  /** Only its own thread uses this. */
  private final Deque<Handshake> pending = new ArrayDeque<>();

  private final Set<Route> wanted = ConcurrentHashMap.newKeySet();
  private final Queue<Route> toDial = new ConcurrentLinkedQueue<>();
  private final Map<Route, Connection> connected = new ConcurrentHashMap<>();
  private volatile @Nullable BackendException failure;
  private volatile boolean stopped;

  /** Takes over the port, unless it throws. */
  public Connector(Port port, int rank, List<Endpoint> endpoints, byte[] secret) {
    this.port = port;
    this.rank = rank;
    this.endpoints = endpoints;
    this.secret = secret;
    try {
      this.tls =
          port.endpoint().certificate().isEmpty()
              ? null
              : Tls.own().trusting(endpoints.stream().map(Endpoint::certificate).toList());
      this.selector = Selector.open();
    } catch (IOException | GeneralSecurityException e) {
      throw new BackendException("cannot connect to its peers: " + e, e);
    }
    thread.start();
  }

  /**
   * Returns a route's connection, or null while that is being made. It throws if one has failed.
   */
  public @Nullable Connection poll(Route route) {
    Connection connection = connected.get(route);
    BackendException known = failure;
    if (connection == null && known != null) {
      throw known;
    }
    if (connection == null && route.peer() < rank && wanted.add(route)) {
      toDial.add(route);
      selector.wakeup();
    }
    return connection;
  }

  /** Returns the control channel's connections, by peer: all of them on rank 0, else only 0. */
  public Map<Integer, Connection> awaitControl(WaitPolicy policy) {
    Map<Integer, Connection> star = new HashMap<>();
    Set<Integer> missing = new TreeSet<>();
    IntStream.range(0, rank == 0 ? endpoints.size() : 1)
        .filter(peer -> peer != rank)
        .forEach(missing::add);
    Object what =
        new Object() {
          @Override
          public String toString() {
            return "connections with the ranks %s, which a firewall may be dropping"
                .formatted(missing);
          }
        };
    for (Wait wait = policy.start(what); !missing.isEmpty(); wait.pause()) {
      for (int peer : missing) {
        star.compute(peer, (key, absent) -> poll(new Route(Route.CONTROL, peer)));
      }
      missing.removeAll(star.keySet());
    }
    return star;
  }

  /** Closes the port, and makes no more connections. */
  public void stop() {
    stopped = true;
    selector.wakeup();
  }

  /** Closes the port and every connection. */
  @Override
  public void close() {
    stop();
    closeConnections();
  }

  private void run() {
    try (port;
        selector) {
      port.server().register(selector, SelectionKey.OP_ACCEPT);
      for (; !stopped; selector.select()) {
        for (Route route = toDial.poll(); route != null; route = toDial.poll()) {
          dial(route);
        }
        for (SelectionKey key : selector.selectedKeys()) {
          if (key.attachment() == null) {
            accept();
          } else if (key.isValid()) {
            advance(key);
          }
        }
        selector.selectedKeys().clear();
      }
    } catch (BackendException e) {
      failure = e;
    } catch (IOException | RuntimeException e) {
      failure = new BackendException("cannot connect to its peers: " + e, e);
    } finally {
      pending.forEach(handshake -> Sockets.close(handshake.connection().socket()));
    }
  }

  private void dial(Route route) {
    try {
      InetSocketAddress address = endpoints.get(route.peer()).resolve();
      SocketChannel socket = SocketChannel.open();
      SelectionKey key = register(socket, route);
      if (socket.connect(address)) {
        advance(key);
      }
    } catch (IOException e) {
      throw unreachable(route, e);
    }
  }

  private void accept() throws IOException {
    SocketChannel socket = port.server().accept();
    if (socket == null) {
      return;
    }
    SelectionKey unused = register(socket, null);
    if (pending.size() > Port.backlog(endpoints.size())) {
      // That is more than the ranks could open, so the oldest is from an unknown client.
      pending.stream().filter(other -> !other.dialed()).findFirst().ifPresent(this::drop);
    }
  }

  private SelectionKey register(SocketChannel socket, @Nullable Route dialed) throws IOException {
    Connection connection = new PlainConnection(socket);
    if (tls != null) {
      SSLEngine engine = tls.createSSLEngine();
      engine.setUseClientMode(dialed != null);
      connection = new TlsConnection(socket, engine);
    }
    Handshake handshake = new Handshake(connection, rank, secret, dialed);
    pending.add(handshake);
    socket.configureBlocking(false);
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    return socket.register(selector, handshake.interest(), handshake);
  }

  private void advance(SelectionKey key) {
    Handshake handshake = (Handshake) key.attachment();
    try {
      if (!handshake.advance()) {
        key.interestOps(handshake.interest());
        return;
      }
      key.cancel();
      if (!add(handshake)) {
        throw new IOException("no such connection is expected");
      }
      pending.remove(handshake);
    } catch (IOException e) {
      if (handshake.dialed()) {
        throw unreachable(handshake.route(), e);
      }
      // A peer's LinkProbe connects and says nothing.
      if (!(e instanceof EOFException)) {
        LOG.warn(
            "Refused a connection from {}: {}",
            handshake.connection().socket().socket().getRemoteSocketAddress(),
            e.getMessage());
      }
      drop(handshake);
    }
  }

  private synchronized boolean add(Handshake done) {
    return !stopped && connected.putIfAbsent(done.route(), done.connection()) == null;
  }

  private synchronized void closeConnections() {
    connected.values().forEach(connection -> Sockets.close(connection.socket()));
  }

  private void drop(Handshake handshake) {
    pending.remove(handshake);
    Sockets.close(handshake.connection().socket());
  }

  private BackendException unreachable(Route route, IOException cause) {
    return new BackendException(
            "cannot connect to rank %d at %s: %s. Executors must reach each other on any TCP port, or on those of %s."
                .formatted(
                    route.peer(), endpoints.get(route.peer()), cause.getMessage(), Setting.PORTS),
            cause)
        .asLoss();
  }
}
