package dev.lockstep.internal.spi.comm;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;

/**
 * The seven operations from which all calls are built. Ranks are the communicator's, and no length
 * is 0. An input and an output overlap only as in NCCL's in-place forms. An address that only the
 * root uses is 0 on the other ranks.
 */
public interface CollectivePrimitives {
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
}
