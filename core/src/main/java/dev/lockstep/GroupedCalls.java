package dev.lockstep;

import java.io.Serializable;

/** The calls of one {@link Communicator#group} or {@link Communicator#capture}. */
@FunctionalInterface
public interface GroupedCalls extends Serializable {
  /** Makes the calls. */
  void make() throws Exception;
}
