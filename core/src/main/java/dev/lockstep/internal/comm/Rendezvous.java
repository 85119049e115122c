package dev.lockstep.internal.comm;

import dev.lockstep.internal.failure.Wait;
import java.util.List;

/**
 * The exchange through which the ranks of one stage attempt find each other before they have
 * sockets.
 */
public interface Rendezvous {
  /** Returns every rank's message, by rank. All ranks call it equally often. */
  List<String> allGather(String message, Wait wait);
}
