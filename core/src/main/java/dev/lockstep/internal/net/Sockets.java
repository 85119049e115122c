package dev.lockstep.internal.net;

import dev.lockstep.internal.spi.comm.Connection;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Helpers for non-blocking sockets. */
public final class Sockets {
  private static final Logger LOG = LoggerFactory.getLogger(Sockets.class);

  private Sockets() {}

  /** Closes a socket or selector. The descriptor is gone even if that fails, so it only logs. */
  public static void close(Closeable closeable) {
    try {
      closeable.close();
    } catch (IOException e) {
      LOG.warn("Could not close {}", closeable, e);
    }
  }

  /** Returns the name of the network interface that has this host's address, if one has. */
  public static Optional<String> interfaceOf(String host) throws IOException {
    InetAddress address = InetAddress.getByName(host);
    return Optional.ofNullable(
            NetworkInterface.getByInetAddress(
                address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address))
        .map(NetworkInterface::getName);
  }

  /** Reads what has arrived, and returns whether the buffer is now full. */
  static boolean fill(Connection connection, ByteBuffer buffer) throws IOException {
    if (buffer.hasRemaining() && connection.read(buffer) < 0) {
      throw new EOFException("the peer closed the connection");
    }
    return !buffer.hasRemaining();
  }

  /** Writes a short message. The kernel's buffer holds many, so a full one means a dead peer. */
  static void write(Connection connection, ByteBuffer message) throws IOException {
    connection.write(message);
    if (message.hasRemaining()) {
      throw new IOException("the peer has stopped reading");
    }
  }
}
