package dev.lockstep.internal.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** Messages over one non-blocking socket. Not thread safe. */
final class Link {
  private final int peer;
  private final SocketChannel socket;
  private final ByteBuffer header = ByteBuffer.allocate(Integer.BYTES);
  private @Nullable ByteBuffer body;
  private boolean writable = true;

  Link(int peer, SocketChannel socket) {
    this.peer = peer;
    this.socket = socket;
  }

  int peer() {
    return peer;
  }

  SocketChannel socket() {
    return socket;
  }

  /** Never throws: a broken socket shows at {@link #receive}, after what the peer last said. */
  void send(Message message) {
    try {
      if (writable) {
        Sockets.write(socket, message.encode());
      }
    } catch (IOException e) {
      stopSending();
    }
  }

  /** Shows the peer the end of the stream. */
  void stopSending() {
    writable = false;
    try {
      socket.shutdownOutput();
    } catch (IOException alreadyBroken) {
      // Then the peer sees the end anyway.
    }
  }

  /** Returns the next message, or null if it has not all arrived. */
  @Nullable Message receive() throws IOException {
    if (body == null) {
      if (!Sockets.fill(socket, header)) {
        return null;
      }
      int length = header.flip().getInt();
      header.clear();
      if (length <= 0 || length > Message.MAX_BYTES) {
        throw new IOException("a control message claims " + length + " bytes");
      }
      body = ByteBuffer.allocate(length);
    }
    if (!Sockets.fill(socket, body)) {
      return null;
    }
    Message message = Message.decode(body.array());
    body = null;
    return message;
  }
}
