package dev.lockstep.internal.rank;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.internal.Cleanup;
import java.util.concurrent.atomic.AtomicBoolean;

/** The {@link Communicator} of one task: it checks arguments, and ends with the task. */
public final class TaskCommunicator implements Communicator {
  private final Session session;
  private final TaskDevice device;
  private final AtomicBoolean ending = new AtomicBoolean();

  TaskCommunicator(Session session) {
    this.session = session;
    this.device = new TaskDevice(session);
  }

  @Override
  public int rank() {
    session.checkActive();
    return session.spec().rank();
  }

  @Override
  public int size() {
    session.checkActive();
    return session.spec().size();
  }

  @Override
  public Device device() {
    session.checkActive();
    return device;
  }

  @Override
  public Work allReduce(DeviceView data, ReduceOp op) {
    return allReduce(data, data, op);
  }

  @Override
  public Work allReduce(DeviceView input, DeviceView output, ReduceOp op) {
    checkOp(op);
    View from = device.own(input);
    View to = device.own(output);
    from.checkMatches("output", to.type(), to.count());
    if (from.overlaps(to) && from.address() != to.address()) {
      throw new IllegalArgumentException(
          "The input and the output of allReduce overlap in part. Pass the same view, or separate"
              + " ones.");
    }
    return reduce("allReduce", from, to, op);
  }

  @Override
  public void allReduce(double[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(float[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(long[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(int[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(byte[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public Work broadcast(DeviceView data, int root) {
    checkRoot(root);
    View view = device.own(data);
    return session.launch(
        "broadcast",
        view,
        view,
        root,
        (collectives, watch, call) ->
            collectives.broadcast(view.address(), view.bytes(), root, watch, call));
  }

  @Override
  public void broadcast(double[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(float[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(long[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(int[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(byte[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void barrier() {
    try (OwnedView token = device.reserve(ElementType.INT8, 1)) {
      reduce(Call.BARRIER, token, token, ReduceOp.MAX).await();
    }
  }

  /**
   * Ends a task whose code succeeded. It throws if the communicator has failed or the ranks made
   * different calls, so that a caught exception cannot turn into a wrong result.
   */
  public void finish() {
    if (ending.compareAndSet(false, true)) {
      try {
        session.verify();
      } catch (RuntimeException | Error e) {
        end(e);
        throw e;
      }
      session.end(() -> device.freeAll(true));
    }
  }

  /** Ends a task that failed, and fails its peers with the cause. It waits for nothing. */
  public void abandon(Throwable cause) {
    if (ending.compareAndSet(false, true)) {
      end(cause);
    }
  }

  private void end(Throwable cause) {
    StackTraceElement[] stack = cause.getStackTrace();
    session.fail(
        new LockstepException(
            session.spec().who()
                + " failed: "
                + cause
                + (stack.length > 0 ? ", at " + stack[0] : ""),
            cause));
    Cleanup.after(cause, () -> session.end(() -> device.freeAll(false)));
  }

  private Work reduce(String operation, View from, View to, ReduceOp op) {
    return session.launch(
        operation,
        from,
        to,
        op,
        (collectives, watch, call) ->
            collectives.allReduce(
                from.address(), to.address(), from.count(), from.type(), op, watch, call));
  }

  private void reduceHeap(HeapArray data, ReduceOp op) {
    checkOp(op);
    try (OwnedView buffer = device.upload(data)) {
      allReduce(buffer, op);
      buffer.read(data);
    }
  }

  private void broadcastHeap(HeapArray data, int root) {
    checkRoot(root);
    boolean isRoot = rank() == root;
    try (OwnedView buffer =
        isRoot ? device.upload(data) : device.reserve(data.type(), data.length())) {
      Work work = broadcast(buffer, root);
      if (isRoot) {
        work.await();
      } else {
        buffer.read(data);
      }
    }
  }

  private void checkRoot(int root) {
    if (root < 0 || root >= size()) {
      throw new IllegalArgumentException(
          "The root is %d, but the communicator has %d ranks. Pass a root from 0 to %d."
              .formatted(root, size(), size() - 1));
    }
  }

  private static void checkOp(ReduceOp op) {
    requireNonNull(op, "The reduction is null. Pass one such as ReduceOp.SUM.");
  }
}
