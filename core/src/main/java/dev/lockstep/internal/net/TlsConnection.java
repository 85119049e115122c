package dev.lockstep.internal.net;

import dev.lockstep.internal.spi.comm.Connection;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/**
 * A connection over TLS. A write reports its bytes only once the socket has all their records, so
 * nothing is left to flush when a collective ends.
 */
final class TlsConnection implements Connection {
  private static final int RECORDS_AT_ONCE = 4;

  private final SocketChannel socket;
  private final SSLEngine engine;
  private final int recordBytes;

  // Between two steps, each buffer is ready to be read from.
  private final ByteBuffer incoming;
  private final ByteBuffer decrypted;
  private final ByteBuffer outgoing;

  /** How many of the writer's next bytes are encrypted already. */
  private int encrypted;

  private boolean ended;

  TlsConnection(SocketChannel socket, SSLEngine engine) throws SSLException {
    this.socket = socket;
    this.engine = engine;
    this.recordBytes = engine.getSession().getPacketBufferSize();
    this.incoming = ByteBuffer.allocate(RECORDS_AT_ONCE * recordBytes).flip();
    this.decrypted = ByteBuffer.allocate(recordBytes).flip();
    // The last record's room is for TLS's own messages, which a read may have to answer.
    this.outgoing = ByteBuffer.allocate((RECORDS_AT_ONCE + 1) * recordBytes).flip();
    engine.beginHandshake();
  }

  @Override
  public SocketChannel socket() {
    return socket;
  }

  /** Goes on with TLS's handshake, and returns whether that is over. */
  synchronized boolean shakeHands() throws IOException {
    while (isShakingHands() && step()) {}
    if (ended) {
      throw new EOFException("the peer closed the connection");
    }
    return !isShakingHands();
  }

  @Override
  public synchronized int read(ByteBuffer target) throws IOException {
    int start = target.position();
    while (target.hasRemaining() && (decrypted.hasRemaining() || step())) {
      int count = Math.min(decrypted.remaining(), target.remaining());
      target.put(decrypted.array(), decrypted.position(), count);
      decrypted.position(decrypted.position() + count);
    }
    return ended && target.position() == start ? -1 : target.position() - start;
  }

  @Override
  public synchronized int write(ByteBuffer source) throws IOException {
    int start = source.position();
    while (source.hasRemaining() && flush()) {
      source.position(source.position() + encrypted);
      ByteBuffer next = source.slice();
      while (next.hasRemaining() && outgoing.capacity() - outgoing.limit() >= 2 * recordBytes) {
        wrap(next);
      }
      encrypted = next.position();
    }
    return source.position() - start;
  }

  private boolean isShakingHands() {
    return engine.getHandshakeStatus() != SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING;
  }

  /** Does the next thing that the engine needs for reading, and returns whether it could. */
  private boolean step() throws IOException {
    switch (engine.getHandshakeStatus()) {
      case NEED_TASK -> engine.getDelegatedTask().run();
      case NEED_WRAP -> {
        wrap(ByteBuffer.allocate(0));
        boolean unused = flush();
      }
      default -> {
        return unwrap();
      }
    }
    return true;
  }

  private boolean unwrap() throws IOException {
    SSLEngineResult.Status status = engine.unwrap(incoming, decrypted.clear()).getStatus();
    decrypted.flip();
    if (status == SSLEngineResult.Status.OK) {
      return true;
    }
    int received = -1;
    if (status == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
      try {
        received = socket.read(incoming.compact());
      } finally {
        incoming.flip();
      }
    }
    ended = received < 0;
    return received > 0;
  }

  private void wrap(ByteBuffer source) throws SSLException {
    ByteBuffer room = outgoing.duplicate().position(outgoing.limit()).limit(outgoing.capacity());
    SSLEngineResult.Status status = engine.wrap(source, room).getStatus();
    if (status != SSLEngineResult.Status.OK) {
      throw new SSLException("TLS cannot send: " + status);
    }
    outgoing.limit(room.position());
  }

  /** Returns whether the socket has taken all records. */
  private boolean flush() throws IOException {
    if (outgoing.hasRemaining()) {
      socket.write(outgoing);
    }
    if (outgoing.hasRemaining()) {
      return false;
    }
    outgoing.limit(0);
    return true;
  }
}
