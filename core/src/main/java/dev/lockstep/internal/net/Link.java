package dev.lockstep.internal.net;

import dev.lockstep.internal.spi.comm.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The control channel's connection to one peer: framed messages over a non-blocking socket. Not
 * thread safe.
 */
final class Link {
  private final int peer;
  private final Connection connection;
  private final ByteBuffer header = ByteBuffer.allocate(Integer.BYTES);
  private @Nullable ByteBuffer body;
  private final Deque<ByteBuffer> outbox = new ArrayDeque<>();
  private boolean writable = true;
  private long lastHeard = System.nanoTime();

  Link(int peer, Connection connection) {
    this.peer = peer;
    this.connection = connection;
  }

  int peer() {
    return peer;
  }

  SocketChannel socket() {
    return connection.socket();
  }

  long silentNanos() {
    return System.nanoTime() - lastHeard;
  }

  boolean hasBacklog() {
    return !outbox.isEmpty();
  }

  /** Sends a message without blocking. What the socket does not take waits for {@link #flush}. */
  void send(Message message) {
    if (writable) {
      outbox.add(message.encode());
      flush();
    }
  }

  /** Shuts down this direction, once what was sent has gone out. */
  void stopSending() {
    writable = false;
    flush();
  }

  /**
   * Writes what the socket takes. It never throws, so that {@link #receive} reports a broken socket
   * only after the peer's last messages.
   */
  void flush() {
    try {
      while (hasBacklog()) {
        connection.write(outbox.element());
        if (outbox.element().hasRemaining()) {
          return;
        }
        outbox.remove();
      }
      if (!writable) {
        socket().shutdownOutput();
      }
    } catch (IOException broken) {
      writable = false;
      outbox.clear();
    }
  }

  /** Returns the next message, or null if it has not all arrived. */
  @Nullable Message receive() throws IOException {
    if (body == null) {
      if (!Sockets.fill(connection, header)) {
        return null;
      }
      int length = header.flip().getInt();
      header.clear();
      if (length <= 0 || length > Message.MAX_BYTES) {
        throw new IOException("a control message claims " + length + " bytes");
      }
      body = ByteBuffer.allocate(length);
    }
    if (!Sockets.fill(connection, body)) {
      return null;
    }
    Message message = Message.decode(body.array());
    body = null;
    lastHeard = System.nanoTime();
    return message;
  }
}
