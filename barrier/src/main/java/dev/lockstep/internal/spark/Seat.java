package dev.lockstep.internal.spark;

import java.io.Serializable;

/**
 * Room for one rank: a GPU of an executor or, on the CPU backend, one of its task slots.
 *
 * @param address the GPU's, or the slot's number
 */
record Seat(String executor, String host, String address, boolean gpu) implements Serializable {
  /** On the CPU backend, an executor's seats all see the same memory. */
  boolean sharesMemoryWith(Seat other) {
    return equals(other) || (!gpu && executor.equals(other.executor));
  }

  /** Returns Spark's name for "on this executor". */
  String location() {
    return location(host, executor);
  }

  static String location(String host, String executor) {
    return "executor_" + host + "_" + executor;
  }
}
