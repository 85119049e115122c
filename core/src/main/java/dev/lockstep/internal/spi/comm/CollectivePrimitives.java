package dev.lockstep.internal.spi.comm;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;

/**
 * What a launch is made of. Ranks are the communicator's, and no length is 0. An input and an
 * output overlap only as in NCCL's in-place forms. One that only the root uses is 0 on other ranks.
 */
public interface CollectivePrimitives {
  void allReduce(long input, long output, long count, ElementType type, ReduceOp op);

  void broadcast(long input, long output, long bytes, int root);

  void reduce(long input, long output, long count, ElementType type, ReduceOp op, int root);

  /** {@code bytes} is one rank's part. */
  void allGather(long input, long output, long bytes);

  /** {@code count} is one rank's part. */
  void reduceScatter(long input, long output, long count, ElementType type, ReduceOp op);

  /** Neighbouring sends and receives advance together. The peer may be this rank. */
  void send(long address, long bytes, int peer);

  void receive(long address, long bytes, int peer);
}
