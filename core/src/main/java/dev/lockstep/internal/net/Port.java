package dev.lockstep.internal.net;

import dev.lockstep.internal.config.PortRange;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.Route;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.concurrent.ThreadLocalRandom;

/** A rank's listening socket, and what its peers need to know of it. */
public final class Port implements AutoCloseable {
  private static final int SPARE_CONNECTIONS = 128;
  private static final String MACHINE = machine();

  private final ServerSocketChannel server;
  private final Endpoint endpoint;

  private Port(ServerSocketChannel server, Endpoint endpoint) {
    this.server = server;
    this.endpoint = endpoint;
  }

  /** Listens on one address, at a free port of the range. */
  public static Port open(String host, PortRange range, int ranks, boolean encrypted) {
    ServerSocketChannel server = null;
    try {
      InetAddress address = InetAddress.getByName(host);
      String certificate = encrypted ? Tls.own().certificate() : "";
      server = bind(address, range, backlog(ranks));
      server.configureBlocking(false);
      int port = server.socket().getLocalPort();
      return new Port(
          server, new Endpoint(host, port, MACHINE, address.isLoopbackAddress(), certificate));
    } catch (GeneralSecurityException e) {
      throw new BackendException(
          "cannot make a key for TLS (%s). Use a JDK that has ECDSA.".formatted(e), e);
    } catch (IOException e) {
      if (server != null) {
        Sockets.close(server);
      }
      throw new BackendException(
          "cannot listen on %s, Spark's address for this executor (%s). %s"
              .formatted(
                  host,
                  e,
                  range.isAny()
                      ? "Set SPARK_LOCAL_IP or SPARK_LOCAL_HOSTNAME to an address of this host."
                      : "If all ports from %d to %d are in use, widen %s. Else set SPARK_LOCAL_IP to an address of this host."
                          .formatted(range.first(), range.last(), Setting.PORTS)),
          e);
    }
  }

  /** Returns how many connections may wait for their handshakes. */
  static int backlog(int ranks) {
    return (1 + Route.DATA_SOCKETS) * ranks + SPARE_CONNECTIONS;
  }

  /** It starts at a random port, so that a host's ranks seldom try the same ones. */
  private static ServerSocketChannel bind(InetAddress address, PortRange range, int backlog)
      throws IOException {
    int count = range.last() - range.first() + 1;
    int start = ThreadLocalRandom.current().nextInt(count);
    for (int tried = 1; ; tried++) {
      ServerSocketChannel server = ServerSocketChannel.open();
      try {
        return server.bind(
            new InetSocketAddress(address, range.first() + (start + tried) % count), backlog);
      } catch (IOException e) {
        Sockets.close(server);
        if (tried == count) {
          throw e;
        }
      }
    }
  }

  private static String machine() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip()
          + Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    } catch (IOException notLinux) {
      return "";
    }
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  ServerSocketChannel server() {
    return server;
  }

  @Override
  public void close() {
    Sockets.close(server);
  }
}
