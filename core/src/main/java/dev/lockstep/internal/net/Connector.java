package dev.lockstep.internal.net;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.Route;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The listening port and the dialler with which a rank opens its sockets. It is open only while a
 * communicator is being built. The higher rank of each pair dials. All handshakes make progress
 * together, so an unknown client that stays silent holds up none of them. Not thread safe.
 */
public final class Connector implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Connector.class);
  private static final int SPARE_CONNECTIONS = 128;
  private static final int POLL_MILLIS = 20;

  private final ServerSocketChannel server;
  private final int rank;
  private final int backlog;
  private final Deque<Handshake> pending = new ArrayDeque<>();
  private final Map<Route, SocketChannel> connected = new HashMap<>();

  private Connector(ServerSocketChannel server, int rank, int backlog) {
    this.server = server;
    this.rank = rank;
    this.backlog = backlog;
  }

  /** Listens on a free port of one address. */
  public static Connector listen(String host, int rank, int size) {
    int backlog = (1 + Route.DATA_SOCKETS) * size + SPARE_CONNECTIONS;
    ServerSocketChannel server = null;
    try {
      server = ServerSocketChannel.open();
      server.bind(new InetSocketAddress(InetAddress.getByName(host), 0), backlog);
      server.configureBlocking(false);
      return new Connector(server, rank, backlog);
    } catch (IOException e) {
      if (server != null) {
        Sockets.close(server);
      }
      throw new BackendException(
          ("cannot listen on %s, Spark's address for this executor (%s). Set SPARK_LOCAL_IP or"
                  + " SPARK_LOCAL_HOSTNAME to an address of this host.")
              .formatted(host, e),
          e);
    }
  }

  public int port() {
    return server.socket().getLocalPort();
  }

  /** Returns an authenticated, non-blocking socket for each route. The caller owns them. */
  public Map<Route, SocketChannel> connect(
      Set<Route> routes,
      IntFunction<InetSocketAddress> addressOf,
      byte[] secret,
      WaitPolicy policy) {
    Wait wait =
        policy.start(
            new Object() {
              @Override
              public String toString() {
                return "connections with the ranks "
                    + routes.stream()
                        .filter(route -> !connected.containsKey(route))
                        .map(Route::peer)
                        .distinct()
                        .toList();
              }
            });
    try (Selector selector = Selector.open()) {
      server.register(selector, SelectionKey.OP_ACCEPT);
      for (Route route : routes) {
        if (route.peer() < rank) {
          dial(new Handshake(SocketChannel.open(), rank, secret, route), addressOf, selector);
        }
      }
      while (connected.size() < routes.size()) {
        wait.check();
        selector.select(POLL_MILLIS);
        for (SelectionKey key : selector.selectedKeys()) {
          if (key.attachment() == null) {
            accept(secret, selector);
          } else if (key.isValid()) {
            advance(key, routes, addressOf);
          }
        }
        selector.selectedKeys().clear();
      }
    } catch (IOException e) {
      throw new BackendException("cannot connect to its peers: " + e, e);
    }
    Map<Route, SocketChannel> sockets = Map.copyOf(connected);
    connected.clear();
    return sockets;
  }

  private void dial(
      Handshake handshake, IntFunction<InetSocketAddress> addressOf, Selector selector)
      throws IOException {
    SelectionKey key = register(handshake, selector);
    InetSocketAddress address = addressOf.apply(handshake.route().peer());
    try {
      if (address.isUnresolved()) {
        throw new IOException("its name does not resolve");
      }
      if (handshake.socket().connect(address)) {
        handshake.advance();
        key.interestOps(handshake.interest());
      }
    } catch (IOException e) {
      throw unreachable(handshake, address, e);
    }
  }

  private void accept(byte[] secret, Selector selector) throws IOException {
    SocketChannel socket = server.accept();
    if (socket == null) {
      return;
    }
    register(new Handshake(socket, rank, secret, null), selector);
    if (pending.size() > backlog) {
      // That is more than the ranks could open, so the oldest is from an unknown client.
      pending.stream().filter(other -> !other.dialed()).findFirst().ifPresent(this::drop);
    }
  }

  private SelectionKey register(Handshake handshake, Selector selector) throws IOException {
    pending.add(handshake);
    handshake.socket().configureBlocking(false);
    handshake.socket().setOption(StandardSocketOptions.TCP_NODELAY, true);
    handshake.socket().setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    return handshake.socket().register(selector, handshake.interest(), handshake);
  }

  private void advance(
      SelectionKey key, Set<Route> routes, IntFunction<InetSocketAddress> addressOf) {
    Handshake handshake = (Handshake) key.attachment();
    try {
      if (!handshake.advance()) {
        key.interestOps(handshake.interest());
      } else if (routes.contains(handshake.route()) && !connected.containsKey(handshake.route())) {
        key.cancel();
        pending.remove(handshake);
        connected.put(handshake.route(), handshake.socket());
      } else {
        throw new IOException("no such connection is expected");
      }
    } catch (IOException e) {
      if (handshake.dialed()) {
        throw unreachable(handshake, addressOf.apply(handshake.route().peer()), e);
      }
      LOG.warn(
          "Refused a connection from {}: {}",
          handshake.socket().socket().getRemoteSocketAddress(),
          e.getMessage());
      drop(handshake);
    }
  }

  private void drop(Handshake handshake) {
    pending.remove(handshake);
    Sockets.close(handshake.socket());
  }

  private static BackendException unreachable(
      Handshake handshake, InetSocketAddress address, IOException cause) {
    return new BackendException(
            "cannot connect to rank %d at %s: %s. Executors must be able to reach each other on any TCP port."
                .formatted(handshake.route().peer(), address, cause.getMessage()),
            cause)
        .asLoss();
  }

  /** Closes the port, and every socket that {@link #connect} did not hand over. */
  @Override
  public void close() {
    Sockets.close(server);
    pending.forEach(handshake -> Sockets.close(handshake.socket()));
    connected.values().forEach(Sockets::close);
  }
}
