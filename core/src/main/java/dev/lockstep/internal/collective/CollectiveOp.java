package dev.lockstep.internal.collective;

import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallSignature;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A call whose arguments have been checked.
 *
 * @param reads the views that it only reads
 * @param detour null unless it works on a copy
 * @param pairwise whether it is made of sends, though all ranks give the same lengths
 */
record CollectiveOp(
    CommHandle team,
    Call call,
    List<TaskView> reads,
    List<TaskView> writes,
    Consumer<CollectivePrimitives> body,
    @Nullable Detour detour,
    boolean pairwise) {
  /** The sets of NCCL's connections that several operations share. */
  private enum Connections {
    RINGS_AND_TREES,
    ALL_PAIRS
  }

  /** Copies into and out of a temporary buffer, which ends with the request. */
  record Detour(TaskBuffer buffer, List<BackendStream.Copy> in, List<BackendStream.Copy> out) {}

  CollectiveOp(
      CommHandle team,
      Call call,
      List<TaskView> reads,
      List<TaskView> writes,
      Consumer<CollectivePrimitives> body) {
    this(team, call, reads, writes, body, null, false);
  }

  CollectiveOp through(Detour copies) {
    return new CollectiveOp(team, call, reads, writes, body, copies, pairwise);
  }

  CollectiveOp inPairs() {
    return new CollectiveOp(team, call, reads, writes, body, detour, true);
  }

  /** Returns the same work under the signature of the public call that it is a step of. */
  CollectiveOp as(CallSignature signature) {
    return new CollectiveOp(
        team, Call.collective(team.rankSet(), signature), reads, writes, body, detour, pairwise);
  }

  /** Returns a value that is equal for requests that use the same connections of NCCL's. */
  Object connections() {
    if (isTransfer()) {
      return call.peer();
    }

    if (pairwise) {
      return Connections.ALL_PAIRS;
    }
    return call.sent().isEmpty() ? Connections.RINGS_AND_TREES : call.operation();
  }

  boolean isTransfer() {
    return call.isTransfer();
  }

  /** Returns the size of its input or its output, whichever is larger, as nccl-tests counts. */
  long bytes() {
    return Math.max(bytesOf(reads), bytesOf(writes));
  }

  List<TaskView> views() {
    if (reads.isEmpty()) {
      return writes;
    }
    List<TaskView> all = new ArrayList<>(reads);
    all.addAll(writes);
    return all;
  }

  private static long bytesOf(List<TaskView> views) {
    long bytes = 0;
    for (TaskView view : views) {
      bytes += view.bytes();
    }
    return bytes;
  }
}
