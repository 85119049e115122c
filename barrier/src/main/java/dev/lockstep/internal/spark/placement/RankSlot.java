package dev.lockstep.internal.spark.placement;

import dev.lockstep.internal.spark.shim.scheduler.ExecutorShim;
import java.io.Serializable;

/**
 * Room for one rank: a GPU of an executor or, on the CPU backend, one of its task slots.
 *
 * @param address the GPU's, or the slot's number
 */
public record RankSlot(String executor, String host, String address, boolean gpu)
    implements Serializable {
  /** On the CPU backend, an executor's slots all see the same memory. */
  public boolean sharesMemoryWith(RankSlot other) {
    return equals(other) || (!gpu && executor.equals(other.executor));
  }

  /** Returns Spark's name for "on this executor". */
  public String location() {
    return ExecutorShim.location(host, executor);
  }
}
