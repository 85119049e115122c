package dev.lockstep.internal.comm;

import dev.lockstep.internal.failure.Wait;
import java.util.List;

/** How the ranks of one stage attempt reach each other before they have sockets. */
public interface Rendezvous {
  /** Returns every rank's message, by rank. All ranks call it equally often. */
  List<String> allGather(String message, Wait wait);
}
