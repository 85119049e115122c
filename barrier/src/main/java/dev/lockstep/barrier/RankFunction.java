package dev.lockstep.barrier;

import dev.lockstep.Communicator;
import java.io.Serializable;
import java.util.Iterator;

/** What each rank computes. It is serialised and sent to the executors. */
@FunctionalInterface
public interface RankFunction<T, R> extends Serializable {
  /** Returns this rank's result from its share of the rows. */
  R call(Communicator comm, Iterator<T> rows) throws Exception;
}
