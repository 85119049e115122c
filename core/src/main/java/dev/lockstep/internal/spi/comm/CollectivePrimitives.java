package dev.lockstep.internal.spi.comm;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;

/**
 * The operations from which all calls are built. Ranks are the communicator's, and no length is 0.
 * An input and an output overlap only as in NCCL's in-place forms. An address that only the root
 * uses is 0 on the other ranks.
 */
public interface CollectivePrimitives {
  int rank();

  int size();

  void allReduce(long input, long output, long count, ElementType type, ReduceOp op);

  void broadcast(long input, long output, long bytes, int root);

  void reduce(long input, long output, long count, ElementType type, ReduceOp op, int root);

  /** Gathers equal parts. {@code bytes} is the size of one. */
  void allGather(long input, long output, long bytes);

  /** Reduces, and scatters equal parts. {@code count} is the length of one. */
  void reduceScatter(long input, long output, long count, ElementType type, ReduceOp op);

  /**
   * Sends to a peer, which may be this rank. Consecutive sends and receives make progress together.
   */
  void send(long address, long bytes, int peer);

  void receive(long address, long bytes, int peer);

  /**
   * Exchanges equal parts of {@code bytes} each. Outside windows, this and the two below match the
   * sends and receives of their default forms, so a peer may make those instead.
   */
  default void allToAll(long input, long output, long bytes) {
    for (int peer = 0; peer < size(); peer++) {
      send(input + peer * bytes, bytes, peer);
      receive(output + peer * bytes, bytes, peer);
    }
  }

  /** Gathers equal parts of {@code bytes} each to the root. */
  default void gather(long input, long output, long bytes, int root) {
    send(input, bytes, root);
    for (int peer = 0; rank() == root && peer < size(); peer++) {
      receive(output + peer * bytes, bytes, peer);
    }
  }

  /** Scatters equal parts of {@code bytes} each from the root. */
  default void scatter(long input, long output, long bytes, int root) {
    for (int peer = 0; rank() == root && peer < size(); peer++) {
      send(input + peer * bytes, bytes, peer);
    }
    receive(output, bytes, root);
  }
}
