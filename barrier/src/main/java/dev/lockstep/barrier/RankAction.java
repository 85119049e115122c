package dev.lockstep.barrier;

import dev.lockstep.Communicator;
import java.io.Serializable;
import java.util.Iterator;

/** What each rank does, when there is no result. It is serialised and sent to the executors. */
@FunctionalInterface
public interface RankAction<T> extends Serializable {
  /** Works on this rank's share of the rows. */
  void call(Communicator comm, Iterator<T> rows) throws Exception;
}
