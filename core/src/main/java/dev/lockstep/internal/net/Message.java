package dev.lockstep.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** A message on the control channel. The channel does not interpret a key's value. */
record Message(Kind kind, String key, String value) {
  static final int MAX_BYTES = 256 << 20;

  enum Kind {
    /** To rank 0: decide the key as this value, unless it is decided. */
    PROPOSE,
    /** To rank 0: decide the key as this value once every rank has voted, unless it is decided. */
    VOTE,
    /** From rank 0: the key's one value. */
    DECIDED,
    /** Either way: for the channel's listener. */
    TEXT,
    /** Either way: this process is alive. */
    HEARTBEAT,
    /** Either way: the communicator has failed, for the reason in the value. */
    FAILED,
    /** Either way: a rank with no task on it is giving up the communicator. */
    LEAVING
  }

  /** Returns the message's bytes, preceded by their length. */
  ByteBuffer encode() {
    byte[] body = String.join("\n", kind.name(), key, value).getBytes(UTF_8);
    return ByteBuffer.allocate(Integer.BYTES + body.length).putInt(body.length).put(body).flip();
  }

  static Message decode(byte[] body) {
    String[] fields = new String(body, UTF_8).split("\n", 3);
    return new Message(Kind.valueOf(fields[0]), fields[1], fields[2]);
  }
}
