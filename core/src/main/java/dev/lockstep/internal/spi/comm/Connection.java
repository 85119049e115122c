package dev.lockstep.internal.spi.comm;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/**
 * An authenticated stream of bytes to one peer, encrypted or not. No method blocks. One thread may
 * read while another writes.
 */
public interface Connection {
  /** Returns the socket, for a selector. That shows new bytes only after a read has returned 0. */
  SocketChannel socket();

  /** Reads what has arrived, and returns how much that was, or -1 at the end. */
  int read(ByteBuffer target) throws IOException;

  /** Sends what it can, and returns how much. The next write must start with any bytes left. */
  int write(ByteBuffer source) throws IOException;
}
