package dev.lockstep.internal.launch;

import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallLog;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendStream;
import java.util.ArrayList;
import java.util.List;

/** The calls of one launch: one communicator's collectives, or its transfers. It is never empty. */
record CallBatch(List<CollectiveOp> ops) {
  CommHandle handle() {
    return ops.get(0).handle();
  }

  boolean isTransfer() {
    return ops.get(0).isTransfer();
  }

  CallBatch inGraph(Call.InGraph place) {
    return new CallBatch(ops.stream().map(op -> op.withCall(op.call().inGraph(place))).toList());
  }

  /** Returns all memory that it touches. */
  List<TaskView> views() {
    List<TaskView> views = new ArrayList<>();
    for (CollectiveOp op : ops) {
      views.addAll(op.views());
      if (op.scratch() != null) {
        views.add(op.scratch().buffer());
      }
    }
    return views;
  }

  /**
   * Returns the calls as a {@link CallLog} takes them: transfers as one step, and others singly.
   */
  List<List<Call>> logSteps() {
    return isTransfer()
        ? List.of(ops.stream().map(CollectiveOp::call).toList())
        : ops.stream().map(op -> List.of(op.call().inGroupOf(ops.size()))).toList();
  }

  /** Queues the calls on the main stream, between their copies to and from scratch buffers. */
  void start(BackendStream backendStream, WaitPolicy policy, Object what) {
    List<BackendStream.Copy> in = new ArrayList<>();
    List<BackendStream.Copy> out = new ArrayList<>();
    for (CollectiveOp op : ops) {
      CollectiveOp.ScratchCopy scratch = op.scratch();
      if (scratch != null) {
        in.addAll(scratch.in());
        out.addAll(scratch.out());
      }
    }
    if (!in.isEmpty()) {
      backendStream.copyAll(in);
    }
    handle()
        .backendComm()
        .launch(primitives -> ops.forEach(op -> op.body().accept(primitives)), policy, what);
    if (!out.isEmpty()) {
      backendStream.copyAll(out);
    }
  }

  @Override
  public String toString() {
    return "a graph's " + ops.get(0).call();
  }
}
