package dev.lockstep.barrier;

import dev.lockstep.Communicator;
import java.io.Serializable;

/** A rank's code over resident data: a {@link dev.lockstep.Shard}, or a list of them. */
@FunctionalInterface
public interface ShardFunction<S, R> extends Serializable {
  /** Runs once on each rank. */
  R call(Communicator comm, S data) throws Exception;
}
