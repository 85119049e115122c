package dev.lockstep.internal.launch;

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
 * A collective or a transfer whose arguments have been checked, ready to launch.
 *
 * @param call what the ranks compare
 * @param reads the views that it only reads
 * @param body issues the backend's primitives
 * @param scratch null unless it works on a copy of its data
 * @param pairwise whether it is made of sends, though all ranks give the same lengths
 */
public record CollectiveOp(
    CommHandle handle,
    Call call,
    List<TaskView> reads,
    List<TaskView> writes,
    Consumer<CollectivePrimitives> body,
    @Nullable ScratchCopy scratch,
    boolean pairwise) {
  /** The sets of NCCL's connections that several operations share. */
  private enum Connections {
    RINGS_AND_TREES,
    ALL_PAIRS
  }

  /** A temporary buffer, with the copies into it before the launch and out of it afterwards. */
  public record ScratchCopy(
      TaskBuffer buffer, List<BackendStream.Copy> in, List<BackendStream.Copy> out) {}

  public CollectiveOp(
      CommHandle handle,
      Call call,
      List<TaskView> reads,
      List<TaskView> writes,
      Consumer<CollectivePrimitives> body) {
    this(handle, call, reads, writes, body, null, false);
  }

  public CollectiveOp withScratch(ScratchCopy copies) {
    return new CollectiveOp(handle, call, reads, writes, body, copies, pairwise);
  }

  public CollectiveOp asPairwise() {
    return new CollectiveOp(handle, call, reads, writes, body, scratch, true);
  }

  /** Returns the same work under the signature of the public call that it is a step of. */
  public CollectiveOp withSignature(CallSignature signature) {
    return withCall(Call.collective(handle.rankSet(), signature));
  }

  CollectiveOp withCall(Call other) {
    return new CollectiveOp(handle, other, reads, writes, body, scratch, pairwise);
  }

  /** Returns a key that is equal for calls that use the same connections of NCCL's. */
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
