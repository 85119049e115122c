package dev.lockstep.internal.spark;

/**
 * Room for one rank: a GPU of an executor or, on the CPU backend, one of its task slots.
 *
 * @param address the GPU's, or the slot's number
 */
record Seat(String executor, String host, String address, boolean gpu) {
  /** Returns Spark's name for "on this executor". */
  String location() {
    return "executor_" + host + "_" + executor;
  }
}
