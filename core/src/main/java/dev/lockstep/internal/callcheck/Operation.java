package dev.lockstep.internal.callcheck;

/**
 * The kinds of call on a communicator. Ranks compare them, and metrics and traces count by them.
 */
public enum Operation {
  ALL_REDUCE("allReduce"),
  ALL_REDUCE_FUSED("allReduceFused"),
  BROADCAST("broadcast"),
  REDUCE("reduce"),
  ALL_GATHER("allGather"),
  REDUCE_SCATTER("reduceScatter"),
  ALL_TO_ALL("allToAll"),
  GATHER("gather"),
  SCATTER("scatter"),
  SEND("send"),
  RECEIVE("receive"),
  BARRIER("barrier"),
  BATCHES("batches"),
  SPLIT("split"),
  ALLOCATE_WINDOW("allocateWindow"),
  BROADCAST_OBJECT("broadcastObject"),
  ALL_GATHER_OBJECTS("allGatherObjects"),
  ALL_REDUCE_OBJECTS("allReduceObjects"),
  /** The wait of a function that has returned, for the other ranks' to return too. */
  RETURN("return");

  private final String methodName;

  Operation(String methodName) {
    this.methodName = methodName;
  }

  /** Returns the name of the communicator's method, which is what users see. */
  public String methodName() {
    return methodName;
  }
}
