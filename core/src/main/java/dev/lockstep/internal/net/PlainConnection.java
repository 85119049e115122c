package dev.lockstep.internal.net;

import dev.lockstep.internal.spi.comm.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** A connection that is not encrypted. */
record PlainConnection(SocketChannel socket) implements Connection {
  @Override
  public int read(ByteBuffer target) throws IOException {
    return socket.read(target);
  }

  @Override
  public int write(ByteBuffer source) throws IOException {
    return socket.write(source);
  }
}
