package dev.lockstep.internal.cli;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceView;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import java.util.Locale;

/** What the benchmark can time, named and measured as in nccl-tests. */
enum Collective {
  ALL_REDUCE,
  BROADCAST,
  REDUCE,
  ALL_GATHER,
  REDUCE_SCATTER,
  ALLTOALL,
  GATHER,
  SCATTER,
  SENDRECV;

  boolean reduces() {
    return this == ALL_REDUCE || this == REDUCE || this == REDUCE_SCATTER;
  }

  boolean hasRoot() {
    return this == BROADCAST || this == REDUCE || this == GATHER || this == SCATTER;
  }

  /** Returns whether the input has a part for each rank. */
  boolean splitsInput() {
    return this == REDUCE_SCATTER || this == SCATTER || this == ALLTOALL;
  }

  /** Returns whether the output has a part from each rank. */
  boolean splitsOutput() {
    return this == ALL_GATHER || this == GATHER || this == ALLTOALL;
  }

  /**
   * Turns the algorithm's bandwidth into that of the busiest link, which compares across sizes of
   * cluster.
   */
  double busFactor(int ranks) {
    double others = (ranks - 1.0) / ranks;
    return this == ALL_REDUCE ? 2 * others : splitsInput() || splitsOutput() ? others : 1;
  }

  Work call(Communicator comm, DeviceView input, DeviceView output, ReduceOp op, int root) {
    return switch (this) {
      case ALL_REDUCE -> comm.allReduce(input, output, op);
      case BROADCAST -> comm.broadcast(input, output, root);
      case REDUCE -> comm.reduce(input, output, op, root);
      case ALL_GATHER -> comm.allGather(input, output);
      case REDUCE_SCATTER -> comm.reduceScatter(input, output, op);
      case ALLTOALL -> comm.allToAll(input, output);
      case GATHER -> comm.gather(input, output, root);
      case SCATTER -> comm.scatter(input, output, root);
      case SENDRECV ->
          comm.group(
              () -> {
                comm.send(input, (comm.rank() + 1) % comm.size());
                comm.receive(output, (comm.rank() + comm.size() - 1) % comm.size());
              });
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
